//! A refspec, `[+]SOURCE[:DESTINATION]`, and the names of refs.

pub const BRANCHES: &str = "refs/heads/";

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Refspec<'t> {
    pub is_forced: bool,
    pub source: &'t str,
    pub destination: Option<&'t str>,
}

impl<'t> Refspec<'t> {
    pub fn parse(text: &'t str) -> Self {
        let plain = text.strip_prefix('+').unwrap_or(text);
        let (source, destination) = match plain.rsplit_once(':') {
            Some((source, destination)) => (source, Some(destination)),
            None => (plain, None),
        };
        Self {
            is_forced: text.starts_with('+'),
            source,
            destination,
        }
    }

    /// Where it sends this local branch, if it takes the branch at all.
    pub fn destination_of(&self, branch: &str) -> Option<String> {
        let full_name = format!("{BRANCHES}{branch}");
        let destination = self.destination.unwrap_or(self.source);
        let Some((before, after)) = self.source.split_once('*') else {
            return (self.source == full_name).then(|| destination.to_owned());
        };
        let starred = full_name.strip_prefix(before)?.strip_suffix(after)?;
        Some(destination.replacen('*', starred, 1))
    }
}

/// `main` for `main`, `heads/main` and `refs/heads/main`. Any other ref keeps its whole name: `refs/tags/v1`.
pub fn short_name(name: &str) -> String {
    let branch = name.strip_prefix(BRANCHES);
    match branch.or_else(|| name.strip_prefix("heads/")) {
        Some(branch) => branch.to_owned(),
        None if name.starts_with("tags/") => format!("refs/{name}"),
        None => name.to_owned(),
    }
}
