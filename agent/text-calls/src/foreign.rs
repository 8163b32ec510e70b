//! Another program's tools. Their schemas may use all of JSON Schema, and a model needs their whole descriptions.

use std::sync::Arc;

use serde_json::{Map, Value};

use crate::kinds::{all_kinds_of, kinds_of, parts_of};
use crate::peek::is_in_name;
use crate::schema::{ForeignSchema, fields_of};
use crate::value::Argument;
use crate::{Ending, Parser, ToolSet, ToolShape};

/// A name under which a tool can be called: `name` itself, unless a tag cannot hold it or it is a mark such as `think`.
pub fn tag_for(name: &str) -> String {
    let tag: String = name.bytes().map(|byte| if is_in_name(byte) { char::from(byte) } else { '_' }).collect();
    let tools = ToolSet::from_iter([ToolShape::new(&tag, "", &Map::new())]);
    let reply = Parser::parse(Arc::new(tools), &format!("<{tag}>\n<a>b</a>\n</{tag}>"), Ending::Complete);
    if reply.calls.len() == 1 { tag } else { format!("{tag}_tool") }
}

impl ToolShape {
    pub fn foreign(name: &str, description: &str, schema: &Value) -> Self {
        let root = schema.as_object().cloned().unwrap_or_default();
        let parts = parts_of(schema, &root);
        let fields = fields_of(&parts);
        let argument = |(name, own, is_required): &(String, Value, bool)| {
            let mut argument = Argument::new(name, kinds_of(own, &root), *is_required);
            (argument.is_nullable, argument.is_foreign) = (all_kinds_of(own, &root).contains(&"null"), true);
            argument
        };
        let is_open = |(part, _): &(&Value, bool)| {
            part.get("additionalProperties").is_some_and(|more| *more != false)
                || part.get("patternProperties").is_some()
        };
        let mut shape = Self::new(name, "", &root);
        shape.arguments = fields.iter().map(argument).collect();
        shape.takes_any = (shape.takes_any && fields.is_empty()) || parts.iter().any(is_open);
        description.trim().clone_into(&mut shape.purpose);
        shape.schema = Some(Arc::new(ForeignSchema { root, fields }));
        shape
    }
}
