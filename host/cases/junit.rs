//! Results as JUnit XML.

use super::results::{Results, SuiteResult};
use crate::text;
use anyhow::Result;
use quick_xml::{
    Writer,
    events::{BytesDecl, BytesText, Event},
};
use std::io;

type Xml = Writer<Vec<u8>>;

pub fn xml(results: &Results) -> Result<String> {
    // A run that tested nothing must not look green to whatever reads only this file.
    let empty_run = results.lacks_cases().then(|| SuiteResult {
        file: None,
        guests: Vec::new(),
        errors: vec!["no case ran".to_owned()],
        cases: Vec::new(),
    });
    let suites = results.suites.iter().chain(&empty_run);
    let mut suites = suites.filter(|suite| suite.cases.len() + suite.errors.len() > 0);
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    element(&mut xml, "testsuites", &[], |xml| {
        suites.try_for_each(|suite| write_suite(xml, suite))
    })?;
    Ok(String::from_utf8(xml.into_inner())?)
}

fn write_suite(xml: &mut Xml, suite: &SuiteResult) -> io::Result<()> {
    let file = suite.file.as_deref().unwrap_or("guests");
    let failures = suite.cases.iter().filter(|case| !case.passed).count();
    let [tests, failures, errors] =
        [suite.cases.len() + suite.errors.len(), failures, suite.errors.len()]
            .map(|n| n.to_string());
    let counts = [("name", file), ("tests", &tests), ("failures", &failures), ("errors", &errors)];
    element(xml, "testsuite", &counts, |xml| {
        for error in &suite.errors {
            let names = [("name", error.as_str()), ("classname", file)];
            element(xml, "testcase", &names, |xml| {
                leaf(xml, "error", &[("message", error)], error)
            })?;
        }
        suite.cases.iter().try_for_each(|case| {
            let (line, time) = (case.line.to_string(), format!("{:.3}", case.seconds));
            let names = [
                ("name", &*case.name),
                ("classname", file),
                ("file", file),
                ("line", &line),
                ("time", &time),
            ];
            element(xml, "testcase", &names, |xml| {
                if let Some(failure) = &case.failure {
                    let message = format!("expected {}", failure.expected);
                    leaf(xml, "failure", &[("message", &message)], &failure.lines(file))?;
                }
                leaf(xml, "system-out", &[], &case.details())
            })
        })
    })
}

/// XML has no way to write control characters or these two, even escaped.
fn legal(text: &str) -> String {
    text::plain(text).replace(['\u{fffe}', '\u{ffff}'], "")
}

fn element(
    xml: &mut Xml,
    name: &str,
    attributes: &[(&str, &str)],
    content: impl FnOnce(&mut Xml) -> io::Result<()>,
) -> io::Result<()> {
    let attributes: Vec<_> = attributes.iter().map(|(key, value)| (*key, legal(value))).collect();
    let attributes = attributes.iter().map(|(key, value)| (*key, value.as_str()));
    xml.create_element(name).with_attributes(attributes).write_inner_content(content).map(drop)
}

fn leaf(xml: &mut Xml, name: &str, attributes: &[(&str, &str)], text: &str) -> io::Result<()> {
    element(xml, name, attributes, |xml| xml.write_event(Event::Text(BytesText::new(&legal(text)))))
}
