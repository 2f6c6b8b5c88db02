//! The items of OpenAI's Responses API that use a tool.

use serde_json::{Value, json};

use super::super::chat::Item;
use super::super::json::{decoded, first, text};
use super::messages::returned_text;

/// Items that neither call a tool nor return from one.
pub const WITHOUT_ACTION: [&str; 4] =
    ["reasoning", "mcp_list_tools", "mcp_approval_request", "mcp_approval_response"];

/// The call or the return that an item is, or both for a tool that the model's service ran.
pub fn tool_use(item: &Value) -> Vec<Item> {
    let (kind, id) = (item["type"].as_str().unwrap_or_default(), text(item, &["call_id", "id"]));
    let result = first(item, &["output", "results", "outputs", "result", "error"]);
    let returned = |tool| Item::Return { id: id.clone(), tool, text: returned_text(result) };
    if kind.ends_with("_call_output") {
        return vec![returned(String::new())];
    }
    let Some(stock_name) = kind.strip_suffix("_call") else { return Vec::new() };
    let tool = item["name"].as_str().unwrap_or(stock_name).to_owned();
    let named = ["queries", "code"].into_iter().find(|key| !item[key].is_null());
    let arguments = match named {
        Some(key) => json!({key: item[key]}),
        None => decoded(first(item, &["arguments", "input", "action", "operation"]).clone()),
    };
    let is_hosted = item["call_id"].is_null() && kind != "function_call";
    let hosted = is_hosted.then(|| returned(tool.clone()));
    [Item::Call { id: id.clone(), tool, arguments }].into_iter().chain(hosted).collect()
}
