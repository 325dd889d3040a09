rule_files: [../monitoring/alerts.yml]

tests:
  - name: a healthy server, even one that has been through a failover, raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="ergo"}', values: 1x30}
      - {series: ergo_store_up, values: 1x30}
      - {series: ergo_checkpoints_refused_total, values: 0 0 8x28}
      - {series: 'ergo_tick_seconds_bucket{le="0.002"}', values: 0+100x30}
      - {series: 'ergo_tick_seconds_bucket{le="+Inf"}', values: 0+100x30}
      - {series: 'ergo_checkpoint_seconds_bucket{le="0.064"}', values: 0+60x30}
      - {series: 'ergo_checkpoint_seconds_bucket{le="+Inf"}', values: 0+60x30}
      - {series: ergo_memory_reserved_bytes, values: 80x30}
      - {series: ergo_memory_budget_bytes, values: 100x30}
      - {series: ergo_rejections_total, values: 0 0 1x28}
      - {series: ergo_world_panics_total, values: 0x30}
      - {series: ergo_faulty_plan_files, values: 0x30}
      - {series: ergo_oldest_unsaved_tick_seconds, values: 1.2x30}
      - {series: ergo_waits_for_room_total, values: 0x30}
      - {series: ergo_connections_refused_total, values: 0x30}
      - {series: ergo_faulty_credentials, values: 0x30}
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[30m])
        eval_time: 30m
        exp_samples: []

  - name: each alert fires on its trouble
    interval: 1m
    input_series:
      - {series: 'up{job="ergo"}', values: 0x30}
      - {series: ergo_store_up, values: 0x30}
      - {series: ergo_checkpoints_refused_total, values: 0+1x30}
      - {series: 'ergo_tick_seconds_bucket{le="0.032"}', values: 0+90x30}
      - {series: 'ergo_tick_seconds_bucket{le="+Inf"}', values: 0+100x30}
      - {series: 'ergo_checkpoint_seconds_bucket{le="2.048"}', values: 0+30x30}
      - {series: 'ergo_checkpoint_seconds_bucket{le="+Inf"}', values: 0+30x30}
      - {series: ergo_memory_reserved_bytes, values: 95x30}
      - {series: ergo_memory_budget_bytes, values: 100x30}
      - {series: ergo_rejections_total, values: 0+1x30}
      - {series: ergo_world_panics_total, values: 0x25 1x4}
      - {series: ergo_faulty_plan_files, values: 1x30}
      - {series: ergo_oldest_unsaved_tick_seconds, values: 0+60x30}
      - {series: ergo_waits_for_room_total, values: 0+1x30}
      - {series: ergo_faulty_credentials, values: 1x30}
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: "{}", value: 13}]
