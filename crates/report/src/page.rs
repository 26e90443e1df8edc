//! The frame around a report.

use askama::Template;

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    title: &'a str,
    body: String,
}

/// A whole page, with its styles in it. The `title` is text, and the `body` is HTML.
pub fn page(title: &str, body: &impl Template) -> String {
    Page { title, body: body.to_string() }.to_string()
}
