//! The rules that every store must keep.

use std::time::Duration;

use super::*;

macro_rules! for_each_store {
    ($($test:ident),* $(,)?) => {
        mod embedded {
            $(#[tokio::test(flavor = "multi_thread")]
            async fn $test() {
                let folder = tempfile::tempdir().unwrap();
                super::$test(super::Store::in_folder(folder.path()).unwrap()).await;
            })*
        }
        mod simulated {
            $(#[tokio::test]
            async fn $test() {
                let database = crate::store::simulated::Simulated::default();
                database.lock().now = super::OVER_AN_HOUR;
                super::$test(database.store()).await;
            })*
        }
        mod postgres {
            $(#[tokio::test(flavor = "multi_thread")]
            #[ignore = "needs a PostgreSQL server: see .ci/postgres.sh"]
            async fn $test() {
                super::$test(super::Store::in_postgres(super::new_database().await).await.unwrap()).await;
            })*
        }
    };
}

/// A schema of its own in the server that `TEST_DATABASE_URL` names.
async fn new_database() -> PostgresOptions {
    let url = std::env::var("TEST_DATABASE_URL").unwrap();
    let (client, connection) = tokio_postgres::connect(&url, tokio_postgres::NoTls).await.unwrap();
    tokio::spawn(connection);
    let schema = format!("test_{}", fastrand::u64(..));
    client.batch_execute(&format!("CREATE SCHEMA {schema}")).await.unwrap();
    let url = format!("{url}?options=-csearch_path%3D{schema}");
    #[allow(deprecated, reason = "the server uses ring too")]
    let crypto = std::sync::Arc::new(tokio_rustls::rustls::crypto::ring::default_provider());
    let (_, trust) = tokio::sync::watch::channel(Trust { crypto, roots: Vec::new(), identity: None });
    PostgresOptions { url: DatabaseUrl::parse(&url).unwrap(), trust, pool_size: 4, timeout: Duration::from_secs(30) }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a PostgreSQL server: see .ci/postgres.sh"]
async fn postgres_servers_that_start_together_share_one_store() {
    let options = new_database().await;
    let starts = (0..8).map(|number| (options.clone(), number)).map(async |(options, number)| {
        let store = Store::in_postgres(options).await.unwrap();
        store.note_server(&format!("server-{number}"), true).await.unwrap();
        store.put_plan(plan("p", "text"), Origin::BuiltIn, NO_LIMIT).await.unwrap();
        store
    });
    let stores = starts.collect::<tokio::task::JoinSet<_>>().join_all().await;
    stores[0].note_server("server-3", false).await.unwrap();
    assert_eq!(stores[1].running_servers(Duration::from_secs(60)).await.unwrap().len(), 7);
    assert_eq!(stores[1].running_servers(Duration::ZERO).await.unwrap().len(), 0);
    assert_eq!(stores[2].latest_versions().await.unwrap(), [("p".to_owned(), 1)]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a PostgreSQL server: see .ci/postgres.sh"]
async fn postgres_a_server_that_freezes_in_a_transaction_loses_its_locks_well_before_its_timeout() {
    let options = new_database().await;
    let store = async |seconds| {
        Store::in_postgres(PostgresOptions { timeout: Duration::from_secs(seconds), ..options.clone() }).await.unwrap()
    };
    let (frozen, other) = (store(10).await, store(9).await);
    let ((has_lock, mut locked), (thaw, thawed)) = (tokio::sync::mpsc::unbounded_channel(), std::sync::mpsc::channel());
    let freeze = frozen.transact(tables::Access::Write, move |tables| {
        tables.worlds(&["w"])?;
        has_lock.send(()).unwrap();
        Ok(thawed.recv().is_ok())
    });
    let take_over = async move {
        locked.recv().await;
        other.transact(tables::Access::Write, |tables| tables.worlds(&["w"])).await.unwrap();
        thaw.send(()).unwrap();
    };
    assert!(matches!(tokio::join!(freeze, take_over).0, Err(StoreError::Down(_))));
}

for_each_store!(
    epochs_are_never_reused,
    of_opens_at_once_each_gets_its_own_epoch_and_the_last_wins,
    a_checkpoint_updates_only_its_own_epoch_and_never_lowers_the_tick,
    memory_counts_only_under_the_same_lease_and_the_epoch_just_replaced,
    a_new_lease_is_handed_only_the_copy_of_the_epoch_just_replaced,
    past_leases_are_remembered_for_an_hour_even_after_a_delete,
    an_ephemeral_world_exists_only_where_it_is_held,
    a_small_checkpoint_replaces_all_of_a_large_one,
    an_import_replaces_only_when_asked,
    worlds_are_listed_in_the_order_of_their_bytes,
    versions_follow_where_a_plan_comes_from,
    a_plan_in_use_cannot_be_deleted,
    a_deleted_version_stays_for_an_hour_for_replays_alone,
    old_versions_are_pruned_as_far_as_the_first_in_use,
    a_checkpoint_puts_back_a_world_that_the_store_has_lost,
    a_reconnect_is_never_given_another_leases_world,
    a_lost_version_is_put_back_and_a_number_with_two_texts_is_left_behind,
);

const NO_LIMIT: usize = 1000;

fn request(name: &str, lease: u64, mode: OpenMode) -> OpenRequest {
    let wanted = WorldRecord { name: name.to_owned(), lease, seed: u64::MAX, ..WorldRecord::default() };
    OpenRequest { wanted, mode, last_epoch: 0, held_epoch: None, hands_over: false, max_worlds: NO_LIMIT }
}

async fn open(store: &Store, name: &str, lease: u64) -> WorldRecord {
    store.open_world(request(name, lease, OpenMode::ResumeOrCreate)).await.unwrap().0
}

fn checkpoint(record: &WorldRecord, tick: u64) -> Checkpoint {
    Checkpoint { record: WorldRecord { tick, ..record.clone() }, bytes: Some(vec![tick as u8]) }
}

fn plan(name: &str, source: &str) -> StoredPlan {
    StoredPlan {
        name: name.to_owned(),
        version: 0,
        file_name: "p.toml".to_owned(),
        source: source.to_owned(),
        files: Default::default(),
    }
}

async fn epochs_are_never_reused(store: Store) {
    let mut epochs =
        vec![open(&store, "a", 1).await.epoch, open(&store, "b", 1).await.epoch, open(&store, "a", 1).await.epoch];
    store.delete_world("a", 0).await.unwrap();
    epochs.push(open(&store, "a", 2).await.epoch);
    assert!(epochs.is_sorted_by(|earlier, later| earlier < later), "{epochs:?}");
}

async fn of_opens_at_once_each_gets_its_own_epoch_and_the_last_wins(store: Store) {
    let opens = (1..=12).map(|lease| (store.clone(), lease)).map(async |(store, lease)| open(&store, "w", lease).await);
    let mut records = opens.collect::<tokio::task::JoinSet<_>>().join_all().await;
    records.sort_by_key(|record| record.epoch);
    assert_eq!(store.world("w").await.unwrap(), records.pop());
    for loser in records {
        assert!(matches!(
            store.open_world(request("w", loser.lease, OpenMode::Resume)).await,
            Err(StoreError::Superseded(_))
        ));
    }
}

async fn a_checkpoint_updates_only_its_own_epoch_and_never_lowers_the_tick(store: Store) {
    let (old, gone) = (open(&store, "w", 1).await, open(&store, "gone", 1).await);
    let new = open(&store, "w", u64::MAX).await;
    store.delete_world("gone", 1).await.unwrap();
    assert_eq!(
        store.save(vec![checkpoint(&gone, 1), checkpoint(&new, 5)]).await.unwrap(),
        [Saved::Fenced { lease: None }, Saved::Durable]
    );
    assert_eq!(store.save(vec![checkpoint(&old, 9)]).await.unwrap(), [Saved::Fenced { lease: Some(u64::MAX) }]);
    store.save(vec![checkpoint(&new, 4)]).await.unwrap();
    assert_eq!(store.peek("w").await.unwrap(), (WorldRecord { tick: 5, ..new }, Start::Checkpoint(vec![5])));
    assert_eq!(store.world("gone").await.unwrap(), None);
}

async fn memory_counts_only_under_the_same_lease_and_the_epoch_just_replaced(store: Store) {
    let reopen = async |lease, mode, held| {
        store.open_world(OpenRequest { held_epoch: Some(held), ..request("w", lease, mode) }).await.unwrap()
    };
    let first = open(&store, "w", 1).await;
    store.save(vec![checkpoint(&first, 3)]).await.unwrap();
    let (_, start) = reopen(1, OpenMode::Fresh, first.epoch).await;
    assert_eq!(start, Start::Memory);
    let (third, start) = reopen(1, OpenMode::Resume, first.epoch).await;
    assert_eq!(start, Start::Checkpoint(vec![3]), "another server has had the world in between");
    let (fourth, start) = reopen(2, OpenMode::Resume, third.epoch).await;
    assert_eq!(start, Start::Checkpoint(vec![3]));
    assert_eq!(reopen(3, OpenMode::Fresh, fourth.epoch).await.1, Start::Empty);
    assert_eq!(store.peek("w").await.unwrap().1, Start::Empty);
}

async fn a_new_lease_is_handed_only_the_copy_of_the_epoch_just_replaced(store: Store) {
    let take_over = async |lease, mode, held| {
        let request = OpenRequest { held_epoch: Some(held), hands_over: true, ..request("w", lease, mode) };
        store.open_world(request).await.unwrap()
    };
    let first = open(&store, "w", 1).await;
    store.save(vec![checkpoint(&first, 3)]).await.unwrap();
    assert_eq!(take_over(2, OpenMode::Resume, first.epoch).await.1, Start::Memory);
    let (third, start) = take_over(3, OpenMode::Resume, first.epoch).await;
    assert_eq!(start, Start::Checkpoint(vec![3]), "another server has had the world in between");
    assert_eq!(take_over(4, OpenMode::Fresh, third.epoch).await.1, Start::Empty);
}

async fn past_leases_are_remembered_for_an_hour_even_after_a_delete(store: Store) {
    open(&store, "w", 1).await;
    store.delete_world("w", 0).await.unwrap();
    store.forget_leases(Duration::from_secs(3500)).await.unwrap();
    assert!(matches!(store.open_world(request("w", 1, OpenMode::Fresh)).await, Err(StoreError::Superseded(_))));
    open(&store, "other", 1).await;
    store.forget_leases(Duration::from_secs(3700)).await.unwrap();
    open(&store, "w", 1).await;
}

async fn an_ephemeral_world_exists_only_where_it_is_held(store: Store) {
    let mut ephemeral = request("w", 1, OpenMode::Fresh);
    ephemeral.wanted.ephemeral = true;
    let (first, _) = store.open_world(ephemeral).await.unwrap();
    assert!(matches!(store.open_world(request("w", 1, OpenMode::Resume)).await, Err(StoreError::NotFound(_))));
    let (second, start) = store
        .open_world(OpenRequest { held_epoch: Some(first.epoch), ..request("w", 2, OpenMode::Resume) })
        .await
        .unwrap();
    assert_eq!(start, Start::Memory);
    let again = OpenRequest { held_epoch: Some(second.epoch), ..request("w", 2, OpenMode::Resume) };
    assert_eq!(store.open_world(again).await.unwrap(), (second.clone(), Start::Memory), "it keeps its epoch");
    store.expire_world("w", first.epoch).await.unwrap();
    assert_eq!(store.world("w").await.unwrap(), Some(second));
    store.remove_orphans(|_| true).await.unwrap();
    assert_eq!(store.world("w").await.unwrap(), None);
}

async fn a_small_checkpoint_replaces_all_of_a_large_one(store: Store) {
    let record = open(&store, "w", 1).await;
    for (tick, length) in [(1, 900_000), (2, 300_000), (3, 5)] {
        let bytes: Vec<u8> = (0..length).map(|index| (index % 251) as u8).collect();
        store.save(vec![Checkpoint { bytes: Some(bytes.clone()), ..checkpoint(&record, tick) }]).await.unwrap();
        assert!(store.peek("w").await.unwrap().1 == Start::Checkpoint(bytes));
    }
}

async fn an_import_replaces_only_when_asked(store: Store) {
    let live = open(&store, "w", 1).await;
    let saved = |name: &str| checkpoint(&WorldRecord { name: name.to_owned(), ..WorldRecord::default() }, 2);
    assert!(matches!(store.import_world(saved("w"), false, 1).await, Err(StoreError::Exists(_))));
    assert!(matches!(store.import_world(saved("v"), false, 1).await, Err(StoreError::Full(_))));
    store.import_world(saved("w"), true, 1).await.unwrap();
    assert_eq!(store.save(vec![checkpoint(&live, 9)]).await.unwrap(), [Saved::Fenced { lease: Some(0) }]);
    assert_eq!(store.peek("w").await.unwrap().1, Start::Checkpoint(vec![2]));
}

async fn worlds_are_listed_in_the_order_of_their_bytes(store: Store) {
    for name in ["é", "b", "a'; --", "B", "c"] {
        open(&store, name, 1).await;
    }
    let names = async |after, limit| {
        store.worlds_after(after, limit).await.unwrap().into_iter().map(|it| it.name).collect::<Vec<_>>()
    };
    assert_eq!(names("", 3).await, ["B", "a'; --", "b"]);
    assert_eq!(names("b", usize::MAX).await, ["c", "é"]);
}

async fn versions_follow_where_a_plan_comes_from(store: Store) {
    use Origin::*;
    for (source, origin, version, latest) in [
        ("one", BuiltIn, Some(1), 1),
        ("two", Folder, Some(2), 2),
        ("one", BuiltIn, None, 2),
        ("one", Call, Some(3), 3),
        ("one", Call, Some(3), 3),
        ("two", Folder, Some(2), 3),
        ("two", SavedWorld, Some(2), 3),
        ("old\0", SavedWorld, Some(4), 3),
        ("five", Folder, Some(5), 5),
    ] {
        let put = store.put_plan(plan("p", source), origin, 1).await.unwrap();
        assert_eq!((put.version, put.latest), (version, latest), "{source} from {origin:?}");
    }
    assert_eq!(store.plan("p", 4).await.unwrap().unwrap().source, "old\0");
    assert_eq!(store.plan("p", u64::MAX).await.unwrap(), None);
    assert!(matches!(store.put_plan(plan("q", ""), Call, 1).await, Err(StoreError::Full(_))));
    assert_eq!(store.latest_versions().await.unwrap(), [("p".to_owned(), 5)]);
}

async fn a_plan_in_use_cannot_be_deleted(store: Store) {
    store.put_plan(plan("p", "one"), Origin::Call, NO_LIMIT).await.unwrap();
    let record = WorldRecord { plans: vec![("p".to_owned(), 1)], ..open(&store, "w", 1).await };
    store.save(vec![checkpoint(&record, 1)]).await.unwrap();
    assert!(matches!(store.delete_plan("p").await, Err(StoreError::InUse(_))));
    store.delete_world("w", 0).await.unwrap();
    store.delete_plan("p").await.unwrap();
    assert_eq!((store.plan("p", 1).await.unwrap(), store.latest_version("p").await.unwrap()), (None, None));
    assert_eq!(store.put_plan(plan("p", "one"), Origin::Call, NO_LIMIT).await.unwrap().version, Some(2));
}

const OVER_AN_HOUR: Duration = Duration::from_secs(3700);

/// Those of the first few versions that can be had, and those that a replay can have.
async fn versions(store: &Store) -> [Vec<u64>; 2] {
    let mut found = [Vec::new(), Vec::new()];
    for version in 1..10 {
        found[0].extend(store.plan("p", version).await.unwrap().map(|plan| plan.version));
        found[1].extend(store.plan_for_replay("p", version).await.unwrap().map(|plan| plan.version));
    }
    found
}

async fn a_deleted_version_stays_for_an_hour_for_replays_alone(store: Store) {
    store.put_plan(plan("p", "one"), Origin::Call, NO_LIMIT).await.unwrap();
    store.delete_plan("p").await.unwrap();
    assert_eq!(store.put_plan(plan("p", "one"), Origin::SavedWorld, NO_LIMIT).await.unwrap().version, Some(2));
    store.prune_plans(None, Duration::from_secs(3500)).await.unwrap();
    assert_eq!(versions(&store).await, [vec![2], vec![1, 2]]);
    store.prune_plans(None, OVER_AN_HOUR).await.unwrap();
    assert_eq!(versions(&store).await, [[2], [2]]);
}

async fn old_versions_are_pruned_as_far_as_the_first_in_use(store: Store) {
    for text in ["1", "2", "3", "4", "5"] {
        store.put_plan(plan("p", text), Origin::Call, NO_LIMIT).await.unwrap();
    }
    let record = WorldRecord { plans: vec![("p".to_owned(), 3)], ..open(&store, "w", 1).await };
    store.save(vec![checkpoint(&record, 1)]).await.unwrap();
    let prune = async |keep, ahead| {
        store.prune_plans(keep, ahead).await.unwrap();
        versions(&store).await
    };
    assert_eq!(prune(None, OVER_AN_HOUR).await[0], [1, 2, 3, 4, 5]);
    assert_eq!(prune(Some(2), Duration::ZERO).await, [vec![3, 4, 5], vec![1, 2, 3, 4, 5]]);
    assert_eq!(prune(Some(2), OVER_AN_HOUR).await, [[3, 4, 5]; 2]);
    store.delete_world("w", 0).await.unwrap();
    assert_eq!(prune(Some(2), Duration::ZERO).await[0], [4, 5]);
}

async fn a_checkpoint_puts_back_a_world_that_the_store_has_lost(store: Store) {
    let earlier = open(&store, "w", 1).await;
    store.save(vec![checkpoint(&earlier, 9)]).await.unwrap();
    let behind = WorldRecord { epoch: earlier.epoch + 1, ..earlier.clone() };
    assert_eq!(store.save(vec![checkpoint(&behind, 8)]).await.unwrap(), [Saved::Fenced { lease: Some(1) }]);
    for name in ["w", "created"] {
        let lost = WorldRecord { name: name.to_owned(), epoch: earlier.epoch + 1, lease: 2, ..earlier.clone() };
        assert_eq!(store.verify(lost.clone()).await.unwrap(), Saved::Durable);
        assert_eq!(store.save(vec![checkpoint(&lost, 3)]).await.unwrap(), [Saved::Durable]);
        assert_eq!(store.peek(name).await.unwrap(), (WorldRecord { tick: 3, ..lost }, Start::Checkpoint(vec![3])));
    }
    assert!(matches!(store.open_world(request("w", 1, OpenMode::Resume)).await, Err(StoreError::Superseded(_))));
}

async fn a_reconnect_is_never_given_another_leases_world(store: Store) {
    open(&store, "w", 1).await;
    let stored = open(&store, "w", 1).await;
    let reconnect = |last_epoch| store.open_world(OpenRequest { last_epoch, ..request("w", 2, OpenMode::Resume) });
    assert!(matches!(reconnect(stored.epoch + 1).await, Err(StoreError::Damaged(_))), "its own Open was lost");
    assert!(matches!(reconnect(stored.epoch - 1).await, Err(StoreError::Superseded(_))), "its lease was forgotten");
}

async fn a_lost_version_is_put_back_and_a_number_with_two_texts_is_left_behind(store: Store) {
    let put_back =
        async |version, text| store.put_plan_back(StoredPlan { version, ..plan("p", text) }, true).await.unwrap();
    assert_eq!([put_back(2, "lost").await, put_back(2, "lost").await], [true, true]);
    assert_eq!(store.put_plan(plan("p", "new"), Origin::Call, NO_LIMIT).await.unwrap().latest, 3);
    assert_eq!([put_back(3, "lost too").await, put_back(3, "lost too").await], [false, false]);
    assert_eq!(store.latest_version("p").await.unwrap(), Some(4));
    assert_eq!(store.plan("p", 4).await.unwrap().unwrap().source, "new");
    store.delete_plan("p").await.unwrap();
    assert!(!put_back(4, "new").await && store.latest_version("p").await.unwrap().is_none());
}
