//! Both halves of the client, against a toy server on a clock of the tests' own.

mod pair;
mod stream;
mod toy_server;
mod world_state;
