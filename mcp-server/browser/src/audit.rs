//! What was measured of a page, and how it reads.

use std::fmt;

use serde::{Deserialize, Serialize};

const MAX_FAULTS_SHOWN: usize = 8;

pub(crate) struct Screen {
    pub(crate) name: &'static str,
    pub(crate) width: u32,
    pub(crate) height: u32,
    pub(crate) is_mobile: bool,
}

pub(crate) const SCREENS: [Screen; 2] = [
    Screen { name: "desktop", width: 1280, height: 800, is_mobile: false },
    Screen { name: "mobile", width: 390, height: 844, is_mobile: true },
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Aspect {
    Layout,
    Type,
    Images,
    Accessibility,
    Interaction,
}

impl Aspect {
    pub const ALL: [Self; 5] = [Self::Layout, Self::Type, Self::Images, Self::Accessibility, Self::Interaction];
}

/// One aspect on one screen.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Measure {
    pub screen: String,
    pub aspect: Aspect,
    pub found: String,
    pub faults: Vec<String>,
    /// It comes with the layout.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content: Option<Content>,
}

/// What a page shows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Content {
    /// Its start, on one line.
    pub text: String,
    /// How many controls, pictures, and items of lists and tables it has.
    pub parts: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Audit(pub Vec<Measure>);

impl Audit {
    pub fn screens() -> impl Iterator<Item = &'static str> {
        SCREENS.iter().map(|screen| screen.name)
    }

    pub fn faults(&self) -> usize {
        self.0.iter().map(|measure| measure.faults.len()).sum()
    }

    /// On the widest screen.
    pub fn content(&self) -> Option<&Content> {
        self.0.iter().find_map(|measure| measure.content.as_ref())
    }

    /// Every aspect was measured on every screen, and none has a fault.
    pub fn is_clean(&self) -> bool {
        let has = |screen, aspect| self.0.iter().any(|measure| measure.screen == screen && measure.aspect == aspect);
        self.faults() == 0 && Self::screens().all(|screen| Aspect::ALL.into_iter().all(|aspect| has(screen, aspect)))
    }
}

impl fmt::Display for Audit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Screen { name, width, height, .. } in SCREENS {
            writeln!(f, "On {name} ({width}x{height}):")?;
            for Measure { aspect, found, faults, .. } in self.0.iter().filter(|measure| measure.screen == name) {
                writeln!(f, "- {aspect:?}: {}. {found}", if faults.is_empty() { "no fault" } else { "FAULTS" })?;
                faults.iter().take(MAX_FAULTS_SHOWN).try_for_each(|fault| writeln!(f, "  - {fault:.300}"))?;
                if faults.len() > MAX_FAULTS_SHOWN {
                    writeln!(f, "  - and {} more", faults.len() - MAX_FAULTS_SHOWN)?;
                }
            }
        }
        Ok(())
    }
}
