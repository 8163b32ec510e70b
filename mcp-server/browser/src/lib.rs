//! `screenshot_page`: headless Chromium looks at a page, and says in words what is wrong with it.

mod audit;
mod chromium;
mod protocol;
mod screenshot_page;
mod site;
mod tab;

use helve_gate::Registry;

pub use crate::audit::{Aspect, Audit, Measure};
pub use crate::chromium::BrowserPath;

pub const GROUP: &str = "browser";
pub const SCREENSHOT_PAGE: &str = "screenshot_page";

/// Its gate may have a [`BrowserPath`] as context.
pub fn register(registry: Registry) -> Registry {
    registry.on_demand(GROUP, "screenshot and measure a web page").with::<screenshot_page::ScreenshotPage>()
}
