use helve_gate::{Call, Evidence, Hints, Loaded, Meta, Output, SKILLS_GROUP, Tool, ToolError, ToolKind};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::skills::Catalog;

/// Get a skill's instructions.
///
/// Returns up to 2,000 lines of its `SKILL.md`, and its folder, which can be read, listed and searched from then on. A
/// wrong name lists the skills that there are.
#[derive(Deserialize, JsonSchema)]
pub struct LoadSkill {
    /// The skill's name.
    #[schemars(length(min = 1, max = 200))]
    name: String,
}

impl Tool for LoadSkill {
    const NAME: &str = "load_skill";
    const GROUP: &str = SKILLS_GROUP;
    const HINTS: Hints = Hints::READS;
    const META: Meta = Meta {
        aliases: &["skill", "use_skill", "activate_skill"],
        granted_by: &["skill"],
        for_small_models: true,
        evidence: Evidence::Inspection,
        usage: "A wrong name lists the skills.",
        ..Meta::new(ToolKind::Read, "Skill")
    };

    async fn run(self, call: &Call, (): &()) -> Result<Output, ToolError> {
        let workspace = call.workspace().clone();
        let policy = call.policy();
        let catalog = call.blocking(move || Ok(Catalog::read(&workspace, &policy))).await?;
        let name = self.name.trim();
        let Some(skill) = catalog.find(name) else {
            let listed: Vec<String> =
                catalog.for_model().map(|skill| format!("\n- {}: {}", skill.name, skill.description)).collect();
            let others = if listed.is_empty() {
                "There are none.".to_owned()
            } else {
                format!("Use one of:{}", listed.concat())
            };
            return Err(ToolError::Failed(format!("There is no skill \"{name}\". {others}")));
        };
        if skill.is_for_user_only {
            return Err(ToolError::Refused(helve_gate::left_to_user(format!(
                "The skill {name} is loaded by typing /{name}."
            ))));
        }
        if call.agent().is_some_and(|agent| agent.has_skill(name)) {
            return Ok(Output::new(
                format!("The skill {name} is already loaded. Follow its instructions above."),
                "already loaded",
            ));
        }
        call.grant_reading(&skill.folder);
        let loaded =
            Some(Loaded::Skill { name: skill.name.clone(), folder: skill.folder.clone(), version: skill.version() });
        Ok(Output { loaded, ..Output::new(skill.instructions(None, call.result_room()), "loaded") })
    }
}
