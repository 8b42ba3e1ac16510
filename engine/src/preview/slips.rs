//! What is valid in a recipe, but does nothing.

use poolwright_k8s::{FieldPath, Problem, items};
use serde_json::Value;

use super::app::patch_path;
use crate::{
    formats::{template_path, tweak_path},
    model::Recipe,
    render::PLACEHOLDER,
};

pub fn slips(recipe: &Recipe) -> Vec<Problem> {
    let pod = &recipe.template["spec"]["template"]["spec"];
    let containers = ["containers", "initContainers"].iter().flat_map(|list| items(&pod[list]));
    let containers: Vec<&str> = containers.filter_map(|container| container["name"].as_str()).collect();
    let mut problems = Vec::new();
    let misplaced = "is filled in only in the value of a patch";
    find_text(&recipe.template, &template_path(recipe.kind()), &mut |text, path| {
        problems.extend(
            text.contains(PLACEHOLDER).then(|| Problem::warning(path.clone(), format!("`{PLACEHOLDER}` {misplaced}"))),
        );
    });
    for (position, layer) in recipe.layers.iter().enumerate() {
        for (index, image) in layer.images.iter().enumerate() {
            let path = tweak_path(position).key("tweaks").key("containerImages").index(index);
            if !containers.contains(&image.name.as_str()) {
                let problem =
                    Problem::warning(path.key("name"), format!("the template has no container `{}`", image.name));
                problems.push(
                    problem
                        .fix(format!("it has `{}`", containers.join("`, `")))
                        .suggest(&image.name, containers.iter().copied()),
                );
            }
            if image.target_image.contains(PLACEHOLDER) {
                problems.push(Problem::warning(path.key("targetImage"), format!("`{PLACEHOLDER}` {misplaced}")));
            }
        }
        for (index, patch) in layer.patches.iter().enumerate() {
            find_text(&patch.value, &patch_path((position, index)).key("value"), &mut |text, path| {
                problems.extend(unknown_placeholder(text).map(|found| {
                    Problem::warning(path.clone(), format!("`{found}` is left as it is"))
                        .fix(format!("the only placeholder is `{PLACEHOLDER}`"))
                }));
            });
        }
    }
    problems
}

fn unknown_placeholder(text: &str) -> Option<&str> {
    let opened = text.match_indices("{{").map(|(start, _)| &text[start..]);
    let opened = opened.into_iter().find(|rest| !rest.starts_with(PLACEHOLDER))?;
    opened.find("}}").map(|end| &opened[..end + 2])
}

fn find_text(value: &Value, path: &FieldPath, visit: &mut impl FnMut(&str, &FieldPath)) {
    match value {
        Value::String(text) => visit(text, path),
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(index, item)| find_text(item, &path.index(index), visit))
        }
        Value::Object(fields) => fields.iter().for_each(|(key, field)| find_text(field, &path.key(key), visit)),
        _ => {}
    }
}
