//! Sends a plan's texts to a server.

use ergo_client::proto::PutPlanResponse;
use ergo_client::{Client, Error};

use crate::plan::source::Source;

pub(crate) async fn put_source(client: &Client, source: &Source) -> Result<PutPlanResponse, Error> {
    client.put_plan_with(&source.text, &source.file_name, source.files.clone()).await
}
