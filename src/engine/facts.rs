//! What is known about one event, each part worked out when a rule first needs it.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, OnceLock};

use minijinja::Value;

use super::Request;
use super::session::Session;
use crate::analyse;
use crate::model::{Actions, Answer, Seconds};
use crate::policy::{ProgramView, Rank};

pub struct Facts {
    request: Request,
    pub now: Seconds,
    pub session: Session,
    /// By pack, authority, trust, and a setting's name or a matcher's template.
    pub settings: Mutex<BTreeMap<(usize, Rank, bool, String), Value>>,
    pub settings_work: AtomicUsize,
    has_one_view: bool,
    actions: [OnceLock<Arc<Actions>>; ProgramView::COUNT],
}

impl Deref for Facts {
    type Target = Request;

    fn deref(&self) -> &Request {
        &self.request
    }
}

impl Facts {
    pub fn new(request: Request) -> Arc<Self> {
        let now = request.world.now();
        let session = Session::during(request.store.clone(), &request.event, now);
        let has_one_view = request.policy.programs(Rank::Managed).index() == 0;
        Arc::new(Self {
            request,
            now,
            session,
            has_one_view,
            settings: Mutex::default(),
            settings_work: AtomicUsize::new(0),
            actions: Default::default(),
        })
    }

    /// Whether the host honours this answer to the event.
    pub fn carries(&self, answer: Answer) -> bool {
        self.event.host.carries(self.event.kind, answer)
    }

    /// What the call would do, as far as the layers that may speak for a rule of this authority know.
    pub fn actions(&self, authority: Rank) -> &Arc<Actions> {
        let programs = self.policy.programs(if self.has_one_view {
            Rank::BuiltIn
        } else {
            authority
        });
        self.actions[programs.index()].get_or_init(|| {
            if self.event.kind.has_call() {
                analyse::actions(&self.event, &self.places, &programs, &*self.world).into()
            } else {
                Arc::default()
            }
        })
    }

    /// Each way in which a layer sees the call.
    pub fn views(&self) -> Vec<&Actions> {
        let ranks: &[Rank] = if self.has_one_view {
            &[Rank::BuiltIn]
        } else {
            &[Rank::BuiltIn, Rank::User, Rank::Managed]
        };
        ranks.iter().map(|rank| &**self.actions(*rank)).collect()
    }
}
