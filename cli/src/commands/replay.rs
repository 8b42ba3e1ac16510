//! `poolwright replay`

use std::{
    io::{self, Write},
    path::PathBuf,
};

use poolwright_journal::{Difference, Replay, VERSION};

use crate::{
    Error,
    terminal::{self, count, printable},
};

const EVENTS_SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// A journal written by `run` or `simulate`; it may still be in use
    journal: PathBuf,
}

pub fn run(Args { journal }: Args) -> Result<(), Error> {
    let replay = poolwright_journal::replay(&journal).map_err(|error| Error::Journal(journal, error))?;
    for version in &replay.other_versions {
        terminal::note(format_args!("poolwright {version} wrote this journal, and {VERSION} need not decide the same"));
    }
    terminal::print(|out| match &replay.difference {
        None => write_agreement(out, &replay),
        Some(difference) => write_difference(out, difference),
    })?;
    replay.difference.map_or(Ok(()), |_| Err(Error::ReplayDiffers))
}

fn write_agreement(out: &mut dyn Write, replay: &Replay) -> io::Result<()> {
    writeln!(
        out,
        "Replayed {} in {} of {}: the same {} as recorded.",
        count(replay.events, "event"),
        count(replay.turns, "turn"),
        count(replay.segments, "segment"),
        count(replay.actions, "action"),
    )
}

fn write_difference(out: &mut dyn Write, difference: &Difference) -> io::Result<()> {
    let Difference { segment, turn, time, events, action, recorded, replayed } = difference;
    let line = |action: &Option<String>| printable(action.as_deref().unwrap_or("nothing"));
    writeln!(out, "The first difference is action {action} of turn {turn} in segment {segment}, at {time}.")?;
    writeln!(out, "  recorded: {}\n  replayed: {}", line(recorded), line(replayed))?;
    if recorded == replayed {
        writeln!(out, "The two read the same, but differ in content.")?;
    }
    writeln!(out, "The turn had {}.", count(events.len(), "event"))?;
    events.iter().take(EVENTS_SHOWN).try_for_each(|event| writeln!(out, "  {}", printable(event)))?;
    if events.len() > EVENTS_SHOWN {
        writeln!(out, "  and {} more", events.len() - EVENTS_SHOWN)?;
    }
    Ok(())
}
