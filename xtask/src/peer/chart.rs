//! Draws the ratios as bars, on a logarithmic scale.

use std::fmt::{Error, Write};

const LEFT: f64 = 130.0;
const DECADE: f64 = 240.0;
const ROW: usize = 26;

/// Returns an SVG chart of the speed ratio for each kind of work.
pub fn draw(ratios: &[(&str, f64)]) -> Result<String, Error> {
    let x = |ratio: f64| LEFT + DECADE * ratio.max(1.0).log10();
    let bottom = ROW * (ratios.len() + 1) + 12;
    let mut svg = String::new();
    let frame = format!(r#"width="720" height="{}" font-family="sans-serif" font-size="14""#, bottom + ROW);
    writeln!(svg, r#"<svg xmlns="http://www.w3.org/2000/svg" {frame}>"#)?;
    writeln!(svg, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
    writeln!(svg, r#"<text x="{LEFT}" y="20">Times as fast as LLVM 22, on a logarithmic scale</text>"#)?;
    for tick in [1.0, 3.0, 10.0, 30.0, 100.0] {
        let (x, y) = (x(tick), bottom + 16);
        writeln!(svg, r#"<path d="M{x:.0} 32V{bottom}" stroke="lightgray"/>"#)?;
        writeln!(svg, r#"<text x="{x:.0}" y="{y}" text-anchor="middle" fill="gray">{tick}</text>"#)?;
    }
    for (index, &(work, ratio)) in ratios.iter().enumerate() {
        let (top, end) = (ROW * (index + 1) + 12, x(ratio));
        let (baseline, width) = (top + 14, end - LEFT);
        writeln!(svg, r#"<text x="{}" y="{baseline}" text-anchor="end">{work}</text>"#, LEFT - 8.0)?;
        writeln!(svg, r#"<rect x="{LEFT}" y="{top}" width="{width:.0}" height="18" fill="steelblue"/>"#)?;
        writeln!(svg, r#"<text x="{:.0}" y="{baseline}">{ratio:.1}</text>"#, end + 6.0)?;
    }
    Ok(svg + "</svg>\n")
}
