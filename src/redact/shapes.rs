//! The shapes by which a secret is known, and the cues that spare most texts every regex.

use std::ops::Range;
use std::sync::OnceLock;

use super::MASK;
use crate::pattern::Regex;

/// No word of prose, and no name after its cue, is this long.
const NAME_REACH: usize = 24;

/// One way in which a secret shows. The secret is the pattern's last group, or else its whole match.
struct Shape {
    /// Lower-case words, one of which the text must hold before the pattern is worth compiling.
    cues: &'static [&'static str],
    /// What must hold of the lower-case text from that cue on. Most of the cues are also words of plain prose.
    onward: fn(&str) -> bool,
    pattern: &'static str,
}

/// A quoted or bare value, also inside JSON text where its quotes are escaped.
macro_rules! value {
    () => {
        r#"(?:\\?"([^"\\\n]+)|'([^'\n]+)|([^\x00- "'\\;&|<>`]+))"#
    };
}

const SHAPES: &[Shape] = &[
    Shape {
        cues: &["private key"],
        onward: |_| true,
        pattern: r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----((?:[A-Za-z0-9+/=:, \t\r\n]|-[A-Za-z0-9]|\\[rn])+)",
    },
    Shape {
        cues: &[
            "ghp_",
            "gho_",
            "ghu_",
            "ghs_",
            "ghr_",
            "github_pat_",
            "glpat-",
            "npm_",
            "pypi-",
            "hf_",
            "dop_v1_",
            "shpat_",
        ],
        onward: is_long_word,
        pattern: r"(?-u:\b)(?:gh[pousr]_|github_pat_|glpat-|pypi-Ag|dop_v1_|shpat_)[A-Za-z0-9_-]{16,}|(?-u:\b)(?:npm|hf)_[A-Za-z0-9]{30,}",
    },
    Shape {
        cues: &["sk-", "k_live_", "k_test_", "whsec_", "xox", "xapp-", "hvs."],
        onward: is_long_word,
        pattern: r"(?-u:\b)(?:sk-[A-Za-z0-9_-]{16,}|(?:[sr]k_(?:live|test)_|whsec_|xox[a-z]-|xapp-|hvs\.)[A-Za-z0-9_-]{10,})",
    },
    Shape {
        cues: &["akia", "asia", "aiza", "ya29.", "sg.", "age-secret-key-"],
        onward: is_long_word,
        pattern: r"(?-u:\b)(?:A[KS]IA[A-Z0-9]{16}|(?:AIza|ya29\.|AGE-SECRET-KEY-)[A-Za-z0-9_-]{30,}|SG\.[A-Za-z0-9_.-]{40,})",
    },
    Shape { cues: &["eyj"], onward: is_long_word, pattern: r"eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*" },
    Shape {
        cues: &["hooks.slack.com", "/api/webhooks/"],
        onward: |_| true,
        pattern: r"(?:hooks\.slack\.com/[a-z]+|/api/webhooks)/([A-Za-z0-9/_-]{16,})",
    },
    Shape { cues: &["://"], onward: has_user, pattern: r#"://[^\x00- /:@"']*:([^\x00- /"']+)@"# },
    Shape {
        cues: &["authorization", "bearer ", "cookie:"],
        onward: |_| true,
        pattern: r#"(?i)authorization\\?["']? ?[:=] ?\\?["']?(?:[a-z]+ )?([a-z0-9._~+/=:\[\]-]{6,})|bearer ([a-z._~+/=-]*[0-9][a-z0-9._~+/=-]{5,})|cookie: ?([^\n"'\\]*=[^\n"'\\]+)"#,
    },
    Shape {
        cues: &["pass", "pwd", "secret", "token", "key", "credential", "auth", "sig="],
        onward: is_assigned,
        pattern: concat!(
            r"(?i)(?:pass(?:word|wd|phrase)|[_-]pass|[_-]pwd|secret|token|(?:api|account|access|secret|private)[_-]?key|_key|credentials?|_auth|[?&](?:key|sig))(?:_base)?",
            r#"(?:\\?["']?(?:=|[ ]=[ ])|\\?["'] ?: ?)"#,
            value!()
        ),
    },
    // Unquoted after a colon or a space, only what is unlike a word of prose.
    Shape {
        cues: &["pass", "secret", "token", "key"],
        onward: is_followed_by_oddity,
        pattern: r#"(?i)(?:pass(?:word|wd|phrase)|secret|token|(?:api|access|secret|private)[_ -]?key)(?:(?:: *| is | +)([a-z_+/!@#%^*-]*[0-9][a-z0-9_+/=!@#%^*.-]*|[a-z0-9_+/=-]{24,})|: *["']([^"'\n]+))"#,
    },
    Shape {
        cues: &["-pass", "-secret", "-token", "-api-key", "-apikey", "-access-key", "-oauth2-bearer"],
        onward: |_| true,
        pattern: concat!(
            r"--?[a-z-]*(?:-pass(?:word|wd|phrase)?|-secret(?:-string|-key)?|-token|-api-?key|-access-key|-oauth2-bearer) +",
            value!()
        ),
    },
    Shape {
        cues: &[" -u", "--user"],
        onward: |rest| rest.contains(':'),
        pattern: r#"curl [^\n|;&]*?(?:-u ?|--user[ =])\\?["']?[^\x00- :"']*:([^\x00- "'\\]+)"#,
    },
    Shape {
        cues: &["mysql", "mariadb", "sshpass", " login", "redis-cli", "mongo", "sqlcmd"],
        onward: |_| true,
        pattern: concat!(
            r"(?:(?:mysql|mariadb)[^\n|;&]*? -p|(?:sshpass|(?:docker|podman|az|oc) login|mongo[a-z]*)(?: [^\n|;&]*?)? -p ?|redis-cli[^\n|;&]*? -a |sqlcmd[^\n|;&]*? -P ?)",
            value!()
        ),
    },
    Shape {
        cues: &["identified by", "password '"],
        onward: |_| true,
        pattern: r"(?i)(?:identified by|password) '([^'\n]+)",
    },
];

fn is_long_word(rest: &str) -> bool {
    rest.as_bytes()
        .get(..13)
        .is_some_and(|word| word.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(byte)))
}

fn has_user(rest: &str) -> bool {
    rest.bytes().skip(3).find(|byte| *byte <= b' ' || b"/@".contains(byte)) == Some(b'@')
}

fn after_word(rest: &str) -> &str {
    &rest[rest.bytes().take(NAME_REACH).take_while(|byte| byte.is_ascii_alphabetic() || *byte == b'_').count()..]
}

fn is_assigned(rest: &str) -> bool {
    let after = after_word(rest);
    after.starts_with(['=', '"', '\'', '\\']) || after.starts_with(" =")
}

/// The next word has a digit or is quoted, or is too long for prose.
fn is_followed_by_oddity(rest: &str) -> bool {
    let after = after_word(rest);
    let value = after.strip_prefix(" is ").unwrap_or_else(|| after.trim_start_matches([':', ' ']));
    let word = || value.bytes().take(NAME_REACH).take_while(|byte| *byte > b' ');
    value.len() < after.len()
        && (word().count() == NAME_REACH || word().any(|byte| byte.is_ascii_digit() || b"\"'".contains(&byte)))
}

/// For each byte, the shapes that have a cue with it in first, second and third place. One pass then finds all cues.
static CUE_STARTS: [[u16; 256]; 3] = {
    let (mut starts, mut shape) = ([[0; 256]; 3], 0);
    while shape < SHAPES.len() {
        let (cues, mut at) = (SHAPES[shape].cues, 0);
        while at < cues.len() * 3 {
            starts[at % 3][cues[at / 3].as_bytes()[at % 3] as usize] |= 1 << shape;
            at += 1;
        }
        shape += 1;
    }
    starts
};

/// A bit for each shape that the text might hold.
pub fn cued(text: &str) -> u16 {
    let (lower, mut cued) = (text.to_ascii_lowercase(), 0);
    let [first, second, third] = &CUE_STARTS;
    for (at, bytes) in lower.as_bytes().windows(3).enumerate() {
        let mut shapes = first[bytes[0] as usize] & second[bytes[1] as usize] & third[bytes[2] as usize] & !cued;
        while shapes != 0 {
            let (shape, bit, rest) =
                (&SHAPES[shapes.trailing_zeros() as usize], 1 << shapes.trailing_zeros(), &lower[at..]);
            if shape.cues.iter().any(|cue| rest.starts_with(cue)) && (shape.onward)(rest) {
                cued |= bit;
            }
            shapes &= !bit;
        }
    }
    cued
}

static COMPILED: [OnceLock<Regex>; SHAPES.len()] = [const { OnceLock::new() }; SHAPES.len()];

/// Where the secrets of those shapes lie whose bits are set.
pub fn find(text: &str, cued: u16) -> Vec<Range<usize>> {
    let mut secrets = Vec::new();
    for (index, (shape, compiled)) in SHAPES.iter().zip(&COMPILED).enumerate() {
        if cued & (1 << index) == 0 {
            continue;
        }
        let regex = compiled.get_or_init(|| Regex::unparsed(shape.pattern));
        for mut found in regex.find_all(text).unwrap_or_default() {
            let secret = found.groups.pop().map_or(found.range, |(_, group)| group);
            if !is_placeholder(&text[secret.clone()]) {
                secrets.push(secret);
            }
        }
    }
    secrets
}

/// It names a secret, or stands where one was, and is none itself.
fn is_placeholder(value: &str) -> bool {
    let is_variable = value.strip_prefix('$').is_some_and(|rest| {
        rest.starts_with(['{', '(']) || rest.chars().all(|letter| letter.is_ascii_uppercase() || letter == '_')
    });
    let is_small_number = value.len() < 4 && value.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    is_variable
        || is_small_number
        || value.starts_with(MASK)
        || value.starts_with("--")
        || matches!(value, "true" | "false")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shape_compiles() {
        for shape in SHAPES {
            Regex::new(shape.pattern).unwrap().find_all("é").unwrap();
        }
    }
}
