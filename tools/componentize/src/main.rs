//! Wraps a module that wit-bindgen built as a component: `componentize MODULE COMPONENT`.

use anyhow::{Context, Result, bail};
use std::{env, fs};

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [module, component] = arguments.as_slice() else {
        bail!("usage: componentize MODULE COMPONENT");
    };
    let bytes = fs::read(module).with_context(|| format!("cannot read {module}"))?;
    let encoded =
        wit_component::ComponentEncoder::default().validate(true).module(&bytes)?.encode()?;
    fs::write(component, encoded).with_context(|| format!("cannot write {component}"))
}
