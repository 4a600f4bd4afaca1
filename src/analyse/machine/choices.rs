//! Values that may be one of several, and trying each combination of them.
//!
//! After `make && cd build`, the folder is one of two. When `rm *` asks for it, [`Choices::pick`] answers with the
//! first and notes that there was a choice. The statement is then followed again with the second. Only the values
//! that a statement really reads multiply its work.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::ops::Deref;
use std::rc::Rc;

use crate::analyse::limits;

/// The possible values of something, of which there is at least one.
pub struct OneOf<T>(Rc<Vec<T>>);

impl<T> OneOf<T> {
    pub fn only(value: T) -> Self {
        Self(Rc::new(vec![value]))
    }

    pub fn is_copy_of(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl<T: PartialEq> OneOf<T> {
    /// `values` must not be empty. Repeats are dropped.
    pub fn any(values: impl IntoIterator<Item = T>) -> Self {
        let mut distinct = Vec::new();
        for value in values {
            if !distinct.contains(&value) {
                distinct.push(value);
            }
        }
        debug_assert!(!distinct.is_empty());
        Self(Rc::new(distinct))
    }

    /// Whether every possibility of `other` is one of ours.
    pub fn covers(&self, other: &Self) -> bool {
        self.is_copy_of(other) || other.iter().all(|value| self.contains(value))
    }
}

impl<T> Clone for OneOf<T> {
    fn clone(&self) -> Self {
        Self(Rc::clone(&self.0))
    }
}

impl<T> Deref for OneOf<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

/// The choices made by the statements that are being followed, the innermost last.
#[derive(Default)]
pub struct Choices {
    statements: RefCell<Vec<StatementChoices>>,
    has_dropped_ways: Cell<bool>,
}

#[derive(Default)]
struct StatementChoices {
    /// In the order in which the statement meets them.
    forks: Vec<Fork>,
    /// How many of them this way has met so far.
    met: usize,
    /// What this way has picked, so that asking twice gets one answer.
    picked: Vec<(Rc<dyn Any>, usize)>,
    ways: usize,
}

struct Fork {
    taken: usize,
    count: usize,
}

impl Choices {
    /// Starts on the first way through a statement.
    pub fn begin(&self) {
        self.statements
            .borrow_mut()
            .push(StatementChoices::default());
    }

    /// Moves on to the next way through the statement. Returns false, and ends the statement, if there is none.
    pub fn next_way(&self) -> bool {
        let mut statements = self.statements.borrow_mut();
        let Some(statement) = statements.last_mut() else {
            return false;
        };
        statement.forks.truncate(statement.met);
        while statement
            .forks
            .pop_if(|fork| fork.taken + 1 == fork.count)
            .is_some()
        {}
        statement.ways += 1;
        match statement.forks.last_mut() {
            Some(fork) if statement.ways < limits::WAYS => {
                fork.taken += 1;
                statement.met = 0;
                statement.picked.clear();
                true
            }
            untried => {
                self.has_dropped_ways
                    .set(self.has_dropped_ways.get() || untried.is_some());
                statements.pop();
                false
            }
        }
    }

    /// A number below `count`. The statement is followed once for each.
    pub fn fork(&self, count: usize) -> usize {
        if count <= 1 {
            return 0;
        }
        let mut statements = self.statements.borrow_mut();
        let Some(statement) = statements
            .last_mut()
            .filter(|statement| statement.met < limits::DEPTH)
        else {
            self.has_dropped_ways.set(true);
            return 0;
        };
        if statement.met == statement.forks.len() {
            statement.forks.push(Fork { taken: 0, count });
        }
        let fork = &mut statement.forks[statement.met];
        statement.met += 1;
        fork.count = count;
        fork.taken = fork.taken.min(count - 1);
        fork.taken
    }

    /// False on one way through the statement, and true on another.
    pub fn either(&self) -> bool {
        self.fork(2) == 1
    }

    pub fn pick<'v, T: 'static>(&self, values: &'v OneOf<T>) -> &'v T {
        if let [only] = self.possible(values) {
            return only;
        }
        let index = self.fork(values.len());
        if let Some(statement) = self.statements.borrow_mut().last_mut()
            && statement.picked.len() < limits::DEPTH
        {
            statement.picked.push((values.0.clone(), index));
        }
        &values[index]
    }

    /// The value that this way has picked, or all of them if it has picked none.
    pub fn possible<'v, T: 'static>(&self, values: &'v OneOf<T>) -> &'v [T] {
        if values.len() == 1 {
            return values;
        }
        let statements = self.statements.borrow();
        let mut picked = statements.iter().flat_map(|statement| &statement.picked);
        match picked.find(|(of, _)| std::ptr::addr_eq(Rc::as_ptr(of), Rc::as_ptr(&values.0))) {
            Some((_, index)) => std::slice::from_ref(&values[*index]),
            None => values,
        }
    }

    /// What `question` says of the value. It picks one only if the possibilities give different answers.
    pub fn ask<T: 'static, A: PartialEq>(
        &self,
        values: &OneOf<T>,
        question: impl Fn(&T) -> A,
    ) -> A {
        let possible = self.possible(values);
        let first = question(&possible[0]);
        if possible[1..].iter().all(|value| question(value) == first) {
            first
        } else {
            question(self.pick(values))
        }
    }

    /// Whether what is being followed is only one of several ways.
    pub fn has_forked(&self) -> bool {
        self.statements
            .borrow()
            .iter()
            .any(|statement| statement.met > 0)
    }

    /// Whether the limit kept some way from being followed.
    pub fn has_dropped_ways(&self) -> bool {
        self.has_dropped_ways.get()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_combination_that_is_read_is_tried_once() {
        let letters = OneOf::any(['a', 'b']);
        let digits = OneOf::any(['1', '2', '3']);
        let choices = Choices::default();
        let mut seen = Vec::new();
        choices.begin();
        loop {
            let letter = *choices.pick(&letters);
            let second = if letter == 'a' {
                choices.pick(&digits)
            } else {
                choices.pick(&letters)
            };
            seen.push(format!("{letter}{second}"));
            if !choices.next_way() {
                break;
            }
        }
        assert_eq!(seen, ["a1", "a2", "a3", "bb"]);
        assert!(!choices.has_dropped_ways());
    }
}
