//! What a schema says of the values that are parsed loosely and checked later.

#![allow(dead_code, reason = "these types only describe")]

use schemars::JsonSchema;

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
pub enum Or<A, B> {
    One(A),
    Other(B),
}

/// A value from `[params]`, `[grid]` or `--set`.
#[derive(JsonSchema)]
pub struct Parameter(#[schemars(pattern(r"^\$."))] String);

#[derive(JsonSchema)]
pub struct Share(#[schemars(range(min = 0, max = 1))] f64);

pub type Count = Or<u32, Parameter>;
pub type Rate = Or<Share, Parameter>;
/// Editors show a TOML date to a schema as a string.
pub type Scalar = crate::input::Value;
pub type ScalarOr<T> = Or<Scalar, T>;
pub type Argument = serde_json::Value;
