//! The mixer that `play` and `live` show in a terminal.

use std::io::{IsTerminal, Write, stdout};
use std::time::Duration;

use crossterm::event::{self, KeyCode, KeyEvent, KeyModifiers};
use crossterm::style::{Print, Stylize};
use crossterm::terminal::{self, Clear, ClearType};
use crossterm::{cursor, execute, queue};

use super::ui::{self, Outcome};
use crate::Clock;
use crate::live::{Session, Status, Strip};

const TICK: Duration = Duration::from_millis(40);
const SEEK_SECONDS: f64 = 5.0;
/// The level at which a meter is empty.
const METER_DB: f32 = -60.0;

/// Stays with a session until it ends, is stopped, or reaches `limit` seconds.
pub fn attend(session: Session, title: &str, limit: Option<f64>) -> Outcome {
    let over =
        || session.is_over() || ui::interrupted() || limit.is_some_and(|limit| session.status().position >= limit);
    let shown = if std::io::stdin().is_terminal() && stdout().is_terminal() {
        let shown = show(&session, title, over);
        restore_terminal();
        shown
    } else {
        if let Some(delay) = session.status().delay {
            ui::notice(format_args!("listening, with a delay of {:.0} ms; Ctrl-C stops", 1000.0 * delay));
        }
        while !over() {
            std::thread::sleep(TICK);
        }
        Ok(())
    };
    ui::notice(summary(&session.stop()?));
    shown
}

/// Does nothing unless the mixer is showing.
pub fn restore_terminal() {
    if terminal::is_raw_mode_enabled().unwrap_or(false) {
        let _ = terminal::disable_raw_mode();
        let _ = execute!(stdout(), terminal::LeaveAlternateScreen, terminal::EnableLineWrap, cursor::Show);
    }
}

fn show(session: &Session, title: &str, over: impl Fn() -> bool) -> Outcome {
    terminal::enable_raw_mode()?;
    execute!(stdout(), terminal::EnterAlternateScreen, terminal::DisableLineWrap, cursor::Hide)?;
    let mut selected = 0;
    while !over() {
        let ((columns, rows), mut screen) = (terminal::size()?, Vec::new());
        for (row, line) in (0..rows).zip(lines(title, &session.status(), selected, columns.into())) {
            queue!(screen, cursor::MoveTo(0, row), Print(line), Clear(ClearType::UntilNewLine))?;
        }
        stdout().write_all(&screen)?;
        execute!(stdout(), Clear(ClearType::FromCursorDown))?;
        let key = if event::poll(TICK)? { event::read()?.as_key_press_event() } else { None };
        if key.is_some_and(|key| !press(session, key, &mut selected)) {
            break;
        }
    }
    Ok(())
}

/// Acts on a key. Returns false to quit.
fn press(session: &Session, key: KeyEvent, selected: &mut usize) -> bool {
    let Status { mut mix, paused, position, .. } = session.status();
    let (count, (least, greatest)) = (mix.strips.len(), Strip::GAINS_DB);
    let strip = &mut mix.strips[*selected];
    match key.code.as_char().map_or(key.code, |letter| KeyCode::Char(letter.to_ascii_lowercase())) {
        KeyCode::Char('c') if key.modifiers.contains(KeyModifiers::CONTROL) => return false,
        KeyCode::Char('q') | KeyCode::Esc => return false,
        KeyCode::Up => *selected = (*selected + count - 1) % count,
        KeyCode::Down | KeyCode::Tab => *selected = (*selected + 1) % count,
        KeyCode::Char(digit @ '1'..='9') => *selected = (digit as usize - '1' as usize).min(count - 1),
        KeyCode::Char('s') => strip.solo = !strip.solo,
        KeyCode::Char('m') => strip.mute = !strip.mute,
        KeyCode::Char('+' | '=') => strip.gain_db = (strip.gain_db + 1.0).min(greatest),
        KeyCode::Char('-' | '_') => strip.gain_db = (strip.gain_db - 1.0).max(least),
        KeyCode::Char('0') => strip.gain_db = 0.0,
        KeyCode::Char('c') => mix.compare = !mix.compare,
        KeyCode::Char(' ') => session.set_paused(!paused),
        KeyCode::Left => session.seek(position - SEEK_SECONDS),
        KeyCode::Right => session.seek(position + SEEK_SECONDS),
        KeyCode::Home => session.seek(0.0),
        _ => {}
    }
    session.set_mix(mix);
    true
}

fn summary(Status { position, length, delay, dropouts, .. }: &Status) -> String {
    let length = length.map_or(String::new(), |length| format!(" / {}", Clock(length.floor())));
    let delay = delay.map_or(String::new(), |delay| format!(", delay {:.0} ms", 1000.0 * delay));
    format!("{}{length}{delay}, {dropouts} dropout{}", Clock(position.floor()), if *dropouts == 1 { "" } else { "s" })
}

fn lines(title: &str, status: &Status, selected: usize, columns: usize) -> Vec<String> {
    let Status { mix, levels_db, paused, delay, .. } = status;
    let state = if *paused {
        "paused"
    } else if mix.compare {
        "the mixture"
    } else {
        "separated"
    };
    let title: String = title.chars().filter(|letter| !letter.is_control()).collect();
    let mut lines = vec![title.bold().to_string(), format!("{}  [{state}]", summary(status)), String::new()];
    let name_width = mix.strips.iter().map(|strip| strip.name.chars().count()).max().unwrap_or(0).min(24);
    let width = columns.saturating_sub(name_width + 28).clamp(4, 50);
    for (index, (strip, level)) in mix.strips.iter().zip(levels_db).enumerate() {
        let filled = ((1.0 - level / METER_DB).clamp(0.0, 1.0) * width as f32).round() as usize;
        let (cursor, bar) = (if index == selected { '>' } else { ' ' }, "█".repeat(filled));
        lines.push(format!(
            "{cursor} {} {:name_width$.name_width$} {}{} {:+4.0} dB {}{}",
            index + 1,
            strip.name,
            if mix.gain(index) > 0.0 { bar.dark_green() } else { bar.dark_grey() },
            "·".repeat(width - filled).dark_grey(),
            strip.gain_db,
            if strip.solo { "SOLO " } else { "" }.dark_yellow(),
            if strip.mute { "MUTE" } else { "" }.dark_red(),
        ));
    }
    let seek = if delay.is_none() { "  ←→ seek" } else { "" };
    lines.extend([
        String::new(),
        "↑↓ choose  s solo  m mute  +- gain".into(),
        format!("c compare  space pause{seek}  q quit"),
    ]);
    lines
}
