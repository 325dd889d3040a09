//! The calls that need no open world.

use std::mem::MaybeUninit;
use std::sync::Arc;

use ergo::embedded::Embedded;
use ergo_client::Error;
use ergo_client::blocking::Client;
use ergo_client::proto::PutPlanResponse;

use crate::arena::{Arena, ErgoText};
use crate::error::{ErgoCode, Outcome, guarded};
use crate::handles::{self, ErgoHandle};
use crate::input::{self, list, output, text};
use crate::options::{ErgoConnectOptions, ErgoEmbedOptions};
use crate::records::{self, ErgoBytes, ErgoExplanation, ErgoPlan};
use crate::sigpipe::shielded;

pub(crate) struct OwnedClient {
    pub client: Client,
    pub embedded: Option<Embedded>,
}

pub(crate) fn find(client: ErgoHandle) -> Outcome<Arc<OwnedClient>> {
    handles::find(client, "a client")
}

/// A file that a plan uses.
#[repr(C)]
pub struct ErgoFile {
    /// From the plan's folder, with "/" between the parts and ".." only at the start.
    pub path: ErgoText,
    pub text: ErgoText,
}

fn give_plan(put: PutPlanResponse, stored: Option<&mut MaybeUninit<ErgoPlan>>) {
    if let Some(stored) = stored {
        let mut arena = Arena::default();
        let plan = records::plan(&put.plan.unwrap_or_default(), &put.warnings, &mut arena);
        stored.write(ErgoPlan { memory: handles::add(arena), ..plan });
    }
}

/// Connects to "host:port", "http://host:port" or "https://host:port". `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ergo_connect(
    address: ErgoText,
    options: *const ErgoConnectOptions,
    client: Option<&mut MaybeUninit<ErgoHandle>>,
) -> ErgoCode {
    guarded(|| {
        // SAFETY: the header asks for a struct that begins with its size.
        let options = unsafe { input::options(options) }?.read()?;
        let handle = output(client, "client")?;
        let address = text(&address, "address")?;
        let client = shielded(|| Client::connect_with(address, options))?;
        handle.write(handles::add(OwnedClient { client, embedded: None }));
        Ok(())
    })
}

/// In place of ergo_connect(): a client that runs ERGO in this process, and stores nothing. `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ergo_embed(
    options: *const ErgoEmbedOptions,
    client: Option<&mut MaybeUninit<ErgoHandle>>,
) -> ErgoCode {
    guarded(|| {
        // SAFETY: the header asks for a struct that begins with its size.
        let options = unsafe { input::options(options) }?.read()?;
        let handle = output(client, "client")?;
        let embedded = shielded(|| options.start().map_err(|error| Error::Mistake(error.to_string())))?;
        handle
            .write(handles::add(OwnedClient { client: Client::embedded(embedded.clone())?, embedded: Some(embedded) }));
        Ok(())
    })
}

/// The URL of the inspector that ergo_embed() serves, or else empty. A NUL follows it.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_inspector_url(client: ErgoHandle, url: Option<&mut MaybeUninit<ErgoBytes>>) -> ErgoCode {
    guarded(|| {
        let (client, url) = (find(client)?, output(url, "url")?);
        let text = client.embedded.as_ref().and_then(Embedded::inspector_url).unwrap_or_default();
        url.write(ErgoBytes { length: text.len(), ..records::bytes(format!("{text}\0").into_bytes()) });
        Ok(())
    })
}

/// Adds a plan, or a new version of one, with the files that it uses. `file_name` is what messages call it, and ".lap"
/// selects the POSH format. `stored` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ergo_put_plan(
    client: ErgoHandle,
    source: ErgoText,
    file_name: ErgoText,
    files: *const ErgoFile,
    file_count: usize,
    stored: Option<&mut MaybeUninit<ErgoPlan>>,
) -> ErgoCode {
    guarded(|| {
        // SAFETY: the header asks for `file_count` of them.
        let files = unsafe { list(files, file_count, "files") }?;
        let read = |file: &ErgoFile| {
            Ok((text(&file.path, "a file's path")?.to_owned(), text(&file.text, "a file's text")?.to_owned()))
        };
        let files = files.iter().map(read).collect::<Outcome<_>>()?;
        give_plan(
            find(client)?.client.put_plan_with(text(&source, "source")?, text(&file_name, "file_name")?, files)?,
            stored,
        );
        Ok(())
    })
}

/// As ergo_put_plan(), for a file. It reads those that the plan uses too.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_put_plan_file(
    client: ErgoHandle,
    path: ErgoText,
    stored: Option<&mut MaybeUninit<ErgoPlan>>,
) -> ErgoCode {
    guarded(|| {
        give_plan(find(client)?.client.put_plan_file(text(&path, "path")?)?, stored);
        Ok(())
    })
}

/// Why an agent chose as it did on its world's latest tick, which may be one that is still in flight.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_explain(
    client: ErgoHandle,
    world: ErgoText,
    agent: u64,
    explanation: Option<&mut MaybeUninit<ErgoExplanation>>,
) -> ErgoCode {
    guarded(|| {
        let explanation = output(explanation, "explanation")?;
        explanation.write(records::explanation(find(client)?.client.explain(text(&world, "world")?, agent)?));
        Ok(())
    })
}

/// A world between two ticks, with the plans that it uses. If this client has it open, that is the tick which the game
/// has seen, or else the call fails.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_save(
    client: ErgoHandle,
    world: ErgoText,
    saved: Option<&mut MaybeUninit<ErgoBytes>>,
) -> ErgoCode {
    guarded(|| {
        let saved = output(saved, "saved")?;
        saved.write(records::bytes(find(client)?.client.save(text(&world, "world")?)?));
        Ok(())
    })
}

/// Stores a saved world, ready to be opened. Without `replace`, the name must be free. `tick` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ergo_load(
    client: ErgoHandle,
    world: ErgoText,
    saved: *const u8,
    length: usize,
    replace: bool,
    tick: Option<&mut MaybeUninit<u64>>,
) -> ErgoCode {
    guarded(|| {
        // SAFETY: the header asks for `length` of them.
        let saved = unsafe { list(saved, length, "saved") }?;
        let loaded = find(client)?.client.load(text(&world, "world")?, saved.to_vec(), replace)?;
        if let Some(tick) = tick {
            tick.write(loaded.tick);
        }
        Ok(())
    })
}

/// Removes a world, and ends it for any client that has it open.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_delete_world(client: ErgoHandle, world: ErgoText) -> ErgoCode {
    guarded(|| {
        let world = text(&world, "world")?;
        Ok(find(client)?.client.call(|client| client.delete_world(world))?)
    })
}
