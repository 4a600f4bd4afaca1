//! The strings that a template in a matcher stands for, such as the items of `{{ settings.paths }}`.

pub struct PatternList {
    pub patterns: Vec<String>,
}

impl PatternList {
    pub fn new(patterns: Vec<String>) -> Self {
        Self { patterns }
    }
}
