//! `screenshot_page`: headless Chromium looks at a page, and says in words what is wrong with it.

mod audit;
mod chromium;
mod protocol;
mod screenshot_page;
mod site;
mod tab;

use std::sync::Arc;

use helve_gate::{BROWSER_GROUP, Registry};

pub use crate::audit::{Aspect, Audit, Content, Measure};
pub use crate::chromium::Browser;
pub use crate::screenshot_page::ScreenshotPage;

pub fn register(registry: Registry, browser: &Arc<Browser>) -> Registry {
    registry.on_demand(BROWSER_GROUP, "screenshot and measure a web page").with_state::<ScreenshotPage, _>(browser)
}
