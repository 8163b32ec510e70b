use std::time::Duration;

use helve_gate::{
    BROWSER_GROUP, Call, Containment, Detail, Effect, Evidence, Hints, LaunchRequest, Meta, Output, Question, Tool,
    ToolError, ToolKind, left_to_user,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::audit::SCREENS;
use crate::chromium::Chromium;
use crate::protocol::Connection;
use crate::site::Site;
use crate::tab::Tab;
use crate::{Audit, Browser};

const TIME_LIMIT: Duration = Duration::from_secs(90);

/// Screenshot a web page on desktop and mobile, and measure its faults.
///
/// Returns, as text: overflow, font sizes, broken images, contrast, missing labels, keyboard focus and console errors.
/// A caller that can see gets both pictures too. It runs headless Chromium, and so counts as a command. The page can
/// load only the workspace's files, or only its own server's.
#[derive(Deserialize, JsonSchema)]
pub struct ScreenshotPage {
    /// An HTML file in the workspace, or an address on this machine such as `http://localhost:3000`.
    #[schemars(length(min = 1, max = 4000))]
    page: String,
    /// A CSS selector to click first.
    #[schemars(length(min = 1, max = 1000))]
    click: Option<String>,
}

impl Tool<Browser> for ScreenshotPage {
    const NAME: &str = "screenshot_page";
    const GROUP: &str = BROWSER_GROUP;
    const HINTS: Hints = Hints { destructive: false, ..Hints::ANYTHING };
    const META: Meta = Meta {
        evidence: Evidence::Screenshot,
        usage: "page is an HTML file or a localhost address, and click a CSS selector.",
        ..Meta::new(ToolKind::Other, "Screenshot")
    };

    async fn run(self, call: &Call, browser: &Browser) -> Result<Output, ToolError> {
        let site = Site::of(self.page.trim(), call)?;
        if site.host().is_some() {
            let question = || Question::new("Open this page", Detail::Fetch { url: site.url.to_string() });
            call.permit(Effect::Open(&site.url), question).await?;
        }
        let program = browser.find()?;
        let opened =
            site.host().map_or_else(|| "the workspace's files".to_owned(), |_| site.url.origin().ascii_serialization());
        let launch = LaunchRequest {
            title: format!(
                "Open {} in headless Chromium\nYour approval holds for {opened} until Helve exits.",
                self.page
            ),
            command_line: format!("{} --headless", program.display()),
            content: format!("{} --headless  # on {opened}", program.display()),
            containment: Containment::Own,
        };
        let mut launcher = call.launcher(launch).await?;
        if let Some(port) = site.host().and(site.url.port_or_known_default()) {
            launcher = launcher.reaching_local_port(port);
        }
        let (mut chromium, pipe) = Chromium::start(program, site.host(), &launcher).map_err(|error| {
            ToolError::Failed(left_to_user(format!("Chromium could not be started: {error}. Set `browserPath`.")))
        })?;
        let looking = tokio::time::timeout(TIME_LIMIT, self.look(Connection::to(pipe, site)));
        let result = call.patiently("the browser is working", looking).await;
        // Until it has gone, it may still write to its profile.
        let _ = Box::into_pin(chromium.process.0.kill()).await;
        result?.map_err(|_| {
            ToolError::Failed(format!(
                "The page was still busy after {TIME_LIMIT:?}. Look for a script that never ends."
            ))
        })?
    }
}

impl ScreenshotPage {
    async fn look(&self, mut connection: Connection<'_>) -> Result<Output, ToolError> {
        // For the whole browser, so that frames, workers and new windows are held too.
        connection.ask(&Value::Null, "Fetch.enable", json!({})).await?;
        connection.ask(&Value::Null, "Browser.setDownloadBehavior", json!({ "behavior": "deny" })).await?;
        let mut audit = Audit::default();
        let mut pictures = Vec::new();
        for screen in &SCREENS {
            let mut tab = Tab::open(&mut connection, screen).await?;
            if let Some(selector) = &self.click {
                tab.click(selector).await?;
            }
            let (picture, measures) = tab.measure().await?;
            pictures.push(picture);
            audit.0.extend(measures);
        }
        let blocked = Vec::from_iter(connection.site.blocked).join(", ");
        let note =
            if blocked.is_empty() { blocked } else { format!("Nothing was loaded from other places: {blocked}.") };
        let summary = match audit.faults() {
            0 => "no faults".to_owned(),
            faults => helve_wording::count(faults, "fault", "faults"),
        };
        let text = format!("{audit}{note}").trim_end().to_owned();
        Ok(Output { pictures, structured: serde_json::to_value(audit).ok(), ..Output::new(text, summary) })
    }
}
