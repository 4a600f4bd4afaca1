//! The structure of a shell line. Words stay as written.

pub type List<'s> = Vec<Statement<'s>>;

#[derive(Debug)]
pub struct Statement<'s> {
    pub node: Node<'s>,
    pub redirects: Vec<Redirect<'s>>,
    pub negated: bool,
    pub background: bool,
}

#[derive(Debug)]
pub enum Node<'s> {
    Simple(Simple<'s>),
    /// The first statement's link is `And`.
    Chain(Vec<(Link, Statement<'s>)>),
    Pipeline(List<'s>),
    Group(List<'s>),
    Subshell(List<'s>),
    /// Conditions and their branches; an `else` has an empty condition.
    If(Vec<(List<'s>, List<'s>)>),
    /// With no words, it goes through the parameters.
    For {
        name: &'s str,
        words: Option<Vec<&'s str>>,
        body: List<'s>,
    },
    While {
        condition: List<'s>,
        body: List<'s>,
    },
    Case {
        subject: Vec<&'s str>,
        arms: Vec<List<'s>>,
    },
    Function {
        name: &'s str,
        body: &'s str,
    },
    /// `[[ … ]]` or `(( … ))`, which matter only for the substitutions in them.
    Test(&'s str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    And,
    Or,
}

#[derive(Debug, Default)]
pub struct Simple<'s> {
    pub text: &'s str,
    pub assignments: Vec<Assignment<'s>>,
    pub words: Vec<&'s str>,
    /// The assignments after `export`, `local` and the like.
    pub declared: Vec<Assignment<'s>>,
}

#[derive(Debug)]
pub struct Assignment<'s> {
    pub name: &'s str,
    pub append: bool,
    pub value: Value<'s>,
}

#[derive(Debug)]
pub enum Value<'s> {
    Scalar(&'s str),
    Array(Vec<&'s str>),
}

#[derive(Debug)]
pub enum Redirect<'s> {
    Read {
        file: &'s str,
        is_stdin: bool,
    },
    Write {
        file: &'s str,
        append: bool,
        is_stdout: bool,
    },
    /// `>&2` takes standard output away.
    Divert,
    Heredoc {
        body: &'s str,
        expands: bool,
        strips_tabs: bool,
    },
    HereString(&'s str),
}

impl<'s> Redirect<'s> {
    /// For `<`, `>`, `>>` and `>&`. `None` if it makes no difference to the analysis.
    pub fn to_file(descriptor: Option<i32>, operator: &str, file: &'s str) -> Option<Self> {
        let is_stdout = descriptor.is_none_or(|descriptor| descriptor == 1);
        let is_descriptor = file
            .trim_end_matches('-')
            .bytes()
            .all(|byte| byte.is_ascii_digit());
        match operator {
            "<" => Some(Self::Read {
                file,
                is_stdin: descriptor.is_none_or(|descriptor| descriptor == 0),
            }),
            ">&" if is_descriptor => (is_stdout && file != "1").then_some(Self::Divert),
            _ => Some(Self::Write {
                file,
                append: operator == ">>",
                is_stdout,
            }),
        }
    }
}

impl<'s> From<Node<'s>> for Statement<'s> {
    fn from(node: Node<'s>) -> Self {
        Self {
            node,
            redirects: Vec::new(),
            negated: false,
            background: false,
        }
    }
}
