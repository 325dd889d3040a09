groups:
  - name: ergo
    rules:
      - alert: ErgoDown
        expr: absent(up{job="ergo"} == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No ERGO server answers Prometheus.
      - alert: ErgoReplicaDown
        expr: up{job="ergo"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer Prometheus."
      - alert: ErgoStoreDown
        expr: ergo_store_up == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write checkpoints, so its clients' replay logs are filling."
      - alert: ErgoTicksUnsaved
        # Keep this above checkpoint_interval, and below the time in which a client's log fills.
        expr: ergo_oldest_unsaved_tick_seconds > 5
        for: 15s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has ticks from {{ $value | humanizeDuration }} ago that are not durable."
      - alert: ErgoGamesTurnedAway
        expr: increase(ergo_waits_for_room_total[5m]) > 0 or increase(ergo_connections_refused_total[5m]) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has no room for a game's memory, agents or connection; its log says which."
      - alert: ErgoCredentialsFaulty
        expr: ergo_faulty_credentials > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot use its changed tokens or certificates, and keeps the old ones."
      - alert: ErgoCheckpointsSlow
        expr: histogram_quantile(0.9, rate(ergo_checkpoint_seconds_bucket[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} takes over a second to commit checkpoints."
      - alert: ErgoCheckpointsRefused
        # One burst is a failover at work. A steady flow is a bad network, or clients that fight over a world.
        expr: increase(ergo_checkpoints_refused_total[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps losing worlds to other replicas."
      - alert: ErgoTicksSlow
        # Half of a frame at 30 Hz.
        expr: histogram_quantile(0.99, rate(ergo_tick_seconds_bucket[5m])) > 0.016
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} takes over 16 ms for one tick in a hundred."
      - alert: ErgoMemoryNearlyFull
        expr: ergo_memory_reserved_bytes / ergo_memory_budget_bytes > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has used nine tenths of max_memory_bytes."
      - alert: ErgoFramesRejected
        expr: increase(ergo_rejections_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps rejecting frames: {{ $labels.reason }}."
      - alert: ErgoWorldPanicked
        expr: increase(ergo_world_panics_total[15m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "A fault in {{ $labels.instance }} dropped a world from memory."
      - alert: ErgoPlanFileFaulty
        expr: ergo_faulty_plan_files > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot load a plan file; its log says why."
