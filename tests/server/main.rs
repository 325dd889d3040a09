//! The real binary, over real sockets.
#![cfg(unix)]

mod access;
mod arguments;
mod as_typed;
mod characters;
mod cluster;
mod commands;
mod connections;
mod cookbook;
mod crash;
mod damage;
mod database;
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
mod outages;
mod papers;
mod postgres;
mod protocol;
mod proxy;
mod reload;
mod saves;
mod scenarios;
mod script;
mod sparse;
mod tenants;
mod wire;
mod zone;
