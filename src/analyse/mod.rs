//! From an event to what its tool call would do: the commands that it runs and the files that it touches.

mod zone;

pub use zone::zone;

use crate::model::{Actions, Event, Places, Programs, Unreadable, World};

/// What the event's tool call would do or, after the call, has done.
pub fn actions(event: &Event, _places: &Places, _programs: &dyn Programs, _world: &dyn World) -> Actions {
    let line = event.tool_input()["command"].as_str();
    let unreadable = line.map(|line| Unreadable { text: line.to_owned(), why: "it is not analysed yet".to_owned() });
    Actions { unreadable: unreadable.into_iter().collect(), ..Actions::default() }
}
