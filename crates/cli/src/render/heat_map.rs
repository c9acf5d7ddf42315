//! A similarity matrix as a picture, like Figures 5 and 6 of Balint's paper.

use std::fmt::Write;

use unicode_width::UnicodeWidthStr;

use super::escape_markup;

const CELL: usize = 16;
const SHADES: usize = 32;
const LONGEST_NAME: usize = 48;

/// Darker is more similar. The shades span the values present, since the paper's similarities all lie close to 1.
pub(crate) fn svg(names: &[&str], similarity: &dyn Fn(usize, usize) -> f64) -> String {
    let count = names.len();
    let least = (0..count).flat_map(|a| (0..a).map(move |b| similarity(a, b))).fold(1.0, f64::min);
    let shade = |a, b| {
        if least < 1.0 {
            ((similarity(a, b) - least) / (1.0 - least) * (SHADES - 1) as f64).round() as usize
        } else {
            SHADES - 1
        }
    };
    let names: Vec<String> = names.iter().map(|name| shortened(name)).collect();
    let margin = 16 + 7 * names.iter().map(|name| name.width()).max().unwrap_or(0);
    let side = margin + count * CELL;
    let (width, height) = (side.max(margin + 8 * SHADES) + 24, side + 56);
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" height="{height}" font-family="sans-serif" font-size="12">"#
    );
    _ = writeln!(
        svg,
        "\n<title>Similarity between actions</title>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>"
    );
    let mut paths = vec![String::new(); SHADES];
    for (a, name) in names.iter().enumerate() {
        let (middle, edge, name) = (margin + a * CELL + CELL / 2 + 4, margin - 6, escape_markup(name));
        _ = writeln!(
            svg,
            r#"<text x="{edge}" y="{middle}" text-anchor="end">{name}</text><text transform="translate({middle} {edge}) rotate(-90)">{name}</text>"#
        );
        (0..count).for_each(|b| _ = write!(paths[shade(a, b)], "M{b} {a}h1v1h-1z"));
    }
    _ = writeln!(svg, r#"<g transform="translate({margin} {margin}) scale({CELL})" shape-rendering="crispEdges">"#);
    paths
        .iter()
        .enumerate()
        .filter(|(_, path)| !path.is_empty())
        .for_each(|(shade, path)| _ = writeln!(svg, r#"<path fill="{}" d="{path}"/>"#, colour(shade)));
    svg += "</g>\n";
    (0..SHADES).for_each(|shade| {
        _ = write!(
            svg,
            r#"<rect x="{}" y="{}" width="8" height="10" fill="{}"/>"#,
            margin + 8 * shade,
            side + 16,
            colour(shade)
        )
    });
    let (line, end) = (side + 42, margin + 8 * SHADES);
    _ = writeln!(
        svg,
        r#"<text x="{margin}" y="{line}">{least:.3}</text><text x="{}" y="{line}" text-anchor="middle">similarity</text><text x="{end}" y="{line}" text-anchor="end">1</text>"#,
        margin + 4 * SHADES
    );
    svg + "</svg>\n"
}

/// A long name keeps its end, where it differs from its neighbours of the same file.
fn shortened(name: &str) -> String {
    let excess = name.chars().count().saturating_sub(LONGEST_NAME);
    "…".chars().take(excess).chain(name.chars().skip(excess)).collect()
}

fn colour(shade: usize) -> String {
    let mix = |light: usize, dark: usize| light - (light - dark) * shade / (SHADES - 1);
    format!("#{:02x}{:02x}{:02x}", mix(0xf4, 0x0b), mix(0xf8, 0x2a), mix(0xfc, 0x5b))
}
