//! One look at a page on one screen.

use helve_gate::{Picture, ToolError};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::audit::Screen;
use crate::protocol::Connection;
use crate::site::shorten;
use crate::{Aspect, Measure};

const SCRIPT: &str = include_str!("measure.js");
const MAX_PICTURE_HEIGHT: u64 = 2400;
const MAX_TAB_PRESSES: usize = 60;
const MAX_UNNAMED: usize = 20;
const NAMED_ROLES: [&str; 11] = [
    "button",
    "checkbox",
    "combobox",
    "link",
    "listbox",
    "radio",
    "searchbox",
    "slider",
    "spinbutton",
    "switch",
    "textbox",
];

#[derive(Deserialize)]
struct Finding {
    found: String,
    faults: Vec<String>,
    content: Option<crate::Content>,
}

pub(crate) struct Tab<'a, 'site> {
    connection: &'a mut Connection<'site>,
    screen: &'a Screen,
    target: Value,
    session: Value,
    /// Helve's script runs in an isolated world, which the page's scripts cannot reach.
    world: Value,
}

impl<'a, 'site> Tab<'a, 'site> {
    pub(crate) async fn open(connection: &'a mut Connection<'site>, screen: &'a Screen) -> Result<Self, ToolError> {
        let created = connection.ask(&Value::Null, "Target.createTarget", json!({ "url": "about:blank" })).await?;
        let target = created["targetId"].clone();
        let attach = json!({ "targetId": target, "flatten": true });
        let session = connection.ask(&Value::Null, "Target.attachToTarget", attach).await?["sessionId"].take();
        let mut tab = Self { connection, screen, target, session, world: Value::Null };
        for domain in ["Page", "Runtime", "Log"] {
            tab.ask(&format!("{domain}.enable"), json!({})).await?;
        }
        let Screen { width, height, is_mobile, .. } = screen;
        let metrics = json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": is_mobile });
        tab.ask("Emulation.setDeviceMetricsOverride", metrics).await?;
        tab.ask("Emulation.setFocusEmulationEnabled", json!({ "enabled": true })).await?;

        let url = tab.connection.site.url.to_string();
        tab.connection.is_loading = true;
        if let Some(problem) = tab.ask("Page.navigate", json!({ "url": url })).await?["errorText"].as_str() {
            let url = shorten(&url);
            return Err(ToolError::Failed(format!(
                "{url} did not load: {problem}. Check the address, and that it is served."
            )));
        }
        tab.prepare().await?;
        Ok(tab)
    }

    pub(crate) async fn click(&mut self, selector: &str) -> Result<(), ToolError> {
        let point = self.evaluate(&format!("helve.pointOf({})", json!(selector))).await?;
        if point.is_null() {
            self.connection.errors.push(format!("There is nothing visible to click at {selector}"));
            return Ok(());
        }
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({ "type": kind, "x": point["x"], "y": point["y"], "button": "left", "clickCount": 1 });
            self.ask("Input.dispatchMouseEvent", event).await?;
        }
        self.prepare().await
    }

    /// Also closes the tab.
    pub(crate) async fn measure(mut self) -> Result<(Picture, Vec<Measure>), ToolError> {
        let picture = self.picture().await?;
        let mut measures = Vec::new();
        for aspect in Aspect::ALL {
            if aspect == Aspect::Interaction {
                self.press_tab_throughout().await?;
            }
            let finding = self.evaluate(&format!("helve[{}]({})", json!(aspect), self.screen.width)).await?;
            let Finding { found, mut faults, content } = serde_json::from_value(finding).map_err(unmeasurable)?;
            match aspect {
                Aspect::Accessibility => faults.extend(self.unnamed_controls().await?),
                Aspect::Interaction => {
                    faults.extend(self.connection.errors.drain(..).map(|error| format!("Console error: {error}")));
                }
                _ => {}
            }
            let faults = faults.iter().map(|fault| shorten(fault)).collect();
            measures.push(Measure { screen: self.screen.name.to_owned(), aspect, found, faults, content });
        }
        self.connection.ask(&Value::Null, "Target.closeTarget", json!({ "targetId": self.target })).await?;
        Ok((picture, measures))
    }

    async fn prepare(&mut self) -> Result<(), ToolError> {
        self.connection.settle().await?;
        let frame = self.ask("Page.getFrameTree", json!({})).await?["frameTree"]["frame"].take();
        if let Some(url) = frame["unreachableUrl"].as_str() {
            return Err(ToolError::Failed(format!(
                "The page went on to {url:.200}, which cannot be shown.\nChoose another."
            )));
        }
        self.world =
            self.ask("Page.createIsolatedWorld", json!({ "frameId": frame["id"] })).await?["executionContextId"].take();
        self.evaluate(SCRIPT).await?;
        self.evaluate("helve.ready()").await.map(drop)
    }

    async fn picture(&mut self) -> Result<Picture, ToolError> {
        let size = self.ask("Page.getLayoutMetrics", json!({})).await?["cssContentSize"].take();
        let height = size["height"].as_u64().unwrap_or_default().clamp(self.screen.height.into(), MAX_PICTURE_HEIGHT);
        let clip = json!({ "x": 0, "y": 0, "width": self.screen.width, "height": height, "scale": 1 });
        let params = json!({ "format": "jpeg", "quality": 80, "captureBeyondViewport": true, "clip": clip });
        let taken = self.ask("Page.captureScreenshot", params).await?;
        Ok(Picture { media_type: "image/jpeg".to_owned(), base64: taken["data"].as_str().unwrap_or_default().into() })
    }

    /// By the names that the browser would give a screen reader.
    async fn unnamed_controls(&mut self) -> Result<Vec<String>, ToolError> {
        let tree = self.ask("Accessibility.getFullAXTree", json!({})).await?;
        let is_unnamed = |node: &&Value| {
            NAMED_ROLES.iter().any(|role| node["role"]["value"] == *role)
                && node["ignored"] != true
                && node["name"]["value"].as_str().is_none_or(|name| name.trim().is_empty())
        };
        let mut faults = Vec::new();
        for node in tree["nodes"].as_array().into_iter().flatten().filter(is_unnamed).take(MAX_UNNAMED) {
            let wanted = json!({ "backendNodeId": node["backendDOMNodeId"], "executionContextId": self.world });
            let Ok(element) = self.ask("DOM.resolveNode", wanted).await else { continue };
            let naming = "function () { return helve.nameOf(this) }";
            let call = json!({ "objectId": element["object"]["objectId"], "functionDeclaration": naming });
            let name = self.ask("Runtime.callFunctionOn", call).await?;
            faults.extend(name["result"]["value"].as_str().map(|name| format!("{name} has no label")));
        }
        Ok(faults)
    }

    async fn press_tab_throughout(&mut self) -> Result<(), ToolError> {
        self.evaluate("helve.beforeKeys()").await?;
        for _ in 0..MAX_TAB_PRESSES {
            for kind in ["keyDown", "keyUp"] {
                let key = json!({ "type": kind, "key": "Tab", "code": "Tab", "windowsVirtualKeyCode": 9 });
                self.ask("Input.dispatchKeyEvent", key).await?;
            }
            if self.evaluate("helve.afterTab()").await? == "round" {
                break;
            }
        }
        Ok(())
    }

    async fn evaluate(&mut self, expression: &str) -> Result<Value, ToolError> {
        let params =
            json!({ "expression": expression, "contextId": self.world, "returnByValue": true, "awaitPromise": true });
        let mut answer = self.ask("Runtime.evaluate", params).await?;
        match answer["exceptionDetails"]["exception"]["description"].as_str() {
            Some(problem) => Err(unmeasurable(problem.lines().next().unwrap_or_default())),
            None => Ok(answer["result"]["value"].take()),
        }
    }

    async fn ask(&mut self, method: &str, params: Value) -> Result<Value, ToolError> {
        self.connection.ask(&self.session, method, params).await
    }
}

fn unmeasurable(problem: impl std::fmt::Display) -> ToolError {
    ToolError::Failed(format!("The page could not be measured: {problem}.\nCheck that it is HTML, and any selector."))
}
