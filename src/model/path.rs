//! Paths as text, the same on every platform so that Linux tests cover them all.
//!
//! A normalised path has `/` between its parts, no `.` or `..`, no trailing `/`, and a root of `/` or `C:/`.

use super::{Stat, StatKind, World};

/// Where Linux gives up on a loop of links.
const MAX_LINKS: usize = 40;

fn root_len(path: &str) -> usize {
    match path.as_bytes() {
        [b'/', ..] => 1,
        [drive, b':', b'/', ..] if drive.is_ascii_alphabetic() => 3,
        _ => 0,
    }
}

pub fn is_absolute(path: &str) -> bool {
    root_len(path) > 0
}

pub fn is_root(path: &str) -> bool {
    is_absolute(path) && root_len(path) == path.len()
}

/// A path as the operating system or a host spells it, normalised if it is absolute.
pub fn from_native(path: &str) -> String {
    let path = path.strip_prefix(r"\\?\").unwrap_or(path);
    match path.as_bytes() {
        [drive, b':', b'\\' | b'/', ..] if drive.is_ascii_alphabetic() => {
            join("/", &format!("{}{}", drive.to_ascii_uppercase() as char, path[1..].replace('\\', "/")))
        }
        [b'/', ..] => join("/", path),
        _ => path.to_owned(),
    }
}

/// `path` seen from the normalised folder `base`, without looking at the disk.
pub fn join(base: &str, path: &str) -> String {
    let (root, rest) = path.split_at(root_len(path));
    let mut joined = String::with_capacity(base.len() + path.len() + 1);
    joined.push_str(if root.is_empty() { base } else { root });
    for part in rest.split('/') {
        push(&mut joined, part);
    }
    joined
}

fn push(path: &mut String, part: &str) {
    match part {
        "" | "." => {}
        ".." => path.truncate(parent(path).map_or(path.len(), str::len)),
        _ => {
            if !path.ends_with('/') {
                path.push('/');
            }
            path.push_str(part);
        }
    }
}

pub fn parent(path: &str) -> Option<&str> {
    let slash = path.rfind('/').filter(|_| !is_root(path))?;
    Some(&path[..slash.max(root_len(path))])
}

/// The path itself, then each folder above it.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| parent(path))
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The rest of `path` if it is `folder` (then empty) or lies under it.
pub fn relative<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder)?;
    if rest.is_empty() || folder.ends_with('/') { Some(rest) } else { rest.strip_prefix('/') }
}

pub fn is_within(path: &str, folder: &str) -> bool {
    relative(path, folder).is_some()
}

/// Where an absolute path leads through links. Its missing parts are kept as they are.
pub fn real(world: &dyn World, path: &str) -> String {
    follow(path, |path| world.stat(path).map(|stat| stat.kind))
}

/// Like [`real`], on a disk that `kind` describes.
pub fn follow(path: &str, kind: impl Fn(&str) -> Option<StatKind>) -> String {
    let (root, rest) = path.split_at(root_len(path));
    let mut real = root.to_owned();
    let mut pending: Vec<String> = rest.rsplit('/').map(str::to_owned).collect();
    let mut links = 0;
    while let Some(part) = pending.pop() {
        push(&mut real, &part);
        if links < MAX_LINKS
            && let Some(StatKind::Link(target)) = kind(&real)
        {
            links += 1;
            let (root, rest) = target.split_at(root_len(&target));
            if root.is_empty() {
                push(&mut real, "..");
            } else {
                root.clone_into(&mut real);
            }
            pending.extend(rest.rsplit('/').map(str::to_owned));
        }
    }
    real
}

/// Like [`World::stat`], but of what a link leads to.
pub fn stat_target(world: &dyn World, path: &str) -> Option<Stat> {
    match world.stat(path)? {
        Stat { kind: StatKind::Link(_), .. } => world.stat(&real(world, path)),
        stat => Some(stat),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joining_normalises_and_stops_at_the_root() {
        assert_eq!(join("/a/b", "../c/./d/"), "/a/c/d");
        assert_eq!(join("/a", "../../.."), "/");
        assert_eq!(join("/a", "//etc"), "/etc");
        assert_eq!(join("C:/a", "../.."), "C:/");
        assert_eq!(from_native(r"c:\Users\dev\..\x\"), "C:/Users/x");
    }

    #[test]
    fn a_sibling_with_a_longer_name_is_not_within() {
        assert_eq!(relative("/a/b/c", "/a"), Some("b/c"));
        assert_eq!(relative("/a", "/"), Some("a"));
        assert_eq!(relative("/ab", "/a"), None);
    }
}
