//! The real binary, over real sockets.
#![cfg(unix)]

mod access;
mod arguments;
mod as_typed;
mod characters;
mod cluster;
mod commands;
mod cookbook;
mod crash;
mod designers;
mod durability;
mod embedded;
mod faults;
mod fixtures;
mod harness;
mod in_flight;
mod in_process;
mod inspector;
mod limits;
mod papers;
mod protocol;
mod proxy;
mod reload;
mod saves;
mod scenarios;
mod script;
mod wire;
mod zone;
