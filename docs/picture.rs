//! Makes `docs/dashboard.svg` from the cells of a terminal that runs `cogway demo`.
//!
//! Run it with `cargo build && cargo run --example picture`.

#[path = "../tests/product/dashboard/pty.rs"]
mod pty;

use std::process::Command;

use anyhow::{Context, Result};
use portable_pty::PtySize;
use pty::Pty;
use vt100::{Cell, Color, Screen};

const COLUMNS: u16 = 132;
const ROWS: u16 = 28;
const CELL_WIDTH: u16 = 9;
const CELL_HEIGHT: u16 = 18;
const MARGIN: u16 = 12;
const BACKGROUND: &str = "#16181d";
const FOREGROUND: &str = "#d8dee9";
const PALETTE: [&str; 8] =
    ["#3b4252", "#f0717a", "#98c379", "#e5c07b", "#61afef", "#d38aea", "#56c7d6", FOREGROUND];

fn main() -> Result<()> {
    let this = std::env::current_exe()?;
    let mut demo =
        Command::new(this.ancestors().nth(2).context("Cannot find the target folder")?.join("cogway"));
    demo.arg("demo").env("PATH", std::env::var_os("PATH").context("PATH is not set")?);
    let mut pty = Pty::spawn(demo.current_dir(std::env::temp_dir()), COLUMNS, ROWS);

    // One feature at its last gate, one with a question, and one at work.
    pty.sees("ready to publish").send("aa").sees("wc -l").sees("RUNNING").send("v").sees("▸ Diff");
    pty.until("a whole frame", |output| output.bytes.ends_with(b"\x1b[?25l"));
    let PtySize { rows, cols, .. } = pty.master.get_size()?;
    let picture = svg(pty.output().parser.screen(), cols, rows);
    pty.send("q").child.wait()?;
    Ok(std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/dashboard.svg"), picture)?)
}

fn svg(screen: &Screen, columns: u16, rows: u16) -> String {
    let (width, height) = (columns * CELL_WIDTH + 2 * MARGIN, rows * CELL_HEIGHT + 2 * MARGIN);
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" font-size=\"15\" \
         font-family=\"'DejaVu Sans Mono', Menlo, Consolas, monospace\">\n\
         <rect width=\"{width}\" height=\"{height}\" rx=\"8\" fill=\"{BACKGROUND}\"/>\n"
    );
    for row in 0..rows {
        let cells: Vec<_> =
            (0..columns).filter_map(|column| Some((column, screen.cell(row, column)?))).collect();
        for run in cells.chunk_by(|(_, one), (_, other)| look(one) == look(other)) {
            svg += &draw(run, MARGIN + row * CELL_HEIGHT);
        }
        svg.push('\n');
    }
    svg + "</svg>\n"
}

/// Each letter gets a place of its own, so that the grid holds whatever font a viewer has.
fn draw(run: &[(u16, &Cell)], top: u16) -> String {
    let (colour, inverse, attributes) = look(run[0].1);
    let left = |column: u16| MARGIN + column * CELL_WIDTH;
    let (x, width) = (left(run[0].0), run.len() * usize::from(CELL_WIDTH));
    let block =
        format!(r#"<rect x="{x}" y="{top}" width="{width}" height="{CELL_HEIGHT}" fill="{colour}"/>"#);
    let (block, fill) = if inverse { (block, BACKGROUND) } else { (String::new(), colour) };
    let letters = run.iter().filter(|(_, cell)| !cell.contents().trim().is_empty());
    let letter = |(column, cell): &(u16, &Cell)| {
        let text = cell.contents().replace('&', "&amp;").replace('<', "&lt;");
        format!(r#"<tspan x="{}">{text}</tspan>"#, left(*column))
    };
    match letters.map(letter).collect::<String>() {
        text if text.is_empty() => block,
        text => format!(r#"{block}<text y="{}" fill="{fill}"{attributes}>{text}</text>"#, top + 14),
    }
}

fn look(cell: &Cell) -> (&'static str, bool, String) {
    let colour =
        if let Color::Idx(index) = cell.fgcolor() { PALETTE[usize::from(index % 8)] } else { FOREGROUND };
    let attributes = [
        (cell.bold(), r#" font-weight="bold""#),
        (cell.dim(), r#" opacity=".55""#),
        (cell.italic(), r#" font-style="italic""#),
    ];
    (
        colour,
        cell.inverse(),
        attributes.iter().filter(|(on, _)| *on).map(|(_, attribute)| *attribute).collect(),
    )
}
