# For the Prometheus Operator. Without it, use `spec` as a rule file.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: ackord
spec:
  groups:
    - name: ackord
      rules:
        - alert: AckordHasNoLeader
          expr: absent(ackord_leader == 1)
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: No replica is acting, so changes from Git wait and drift stays.
        - alert: AckordShardHasNoLeader
          expr: max by (shard) (ackord_shard_leader) == 0 and on () max(ackord_leader) == 1
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: No replica of shard {{ $labels.shard }} is acting. Start it, or label its objects for another.
        - alert: AckordObjectsStalled
          expr: sum by (kind, reason) (ackord_stalled_objects) > 0
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: '{{ $value }} {{ $labels.kind }} objects need a person: {{ $labels.reason }}.'
            description: The Stalled condition of each says what to do.
        - alert: AckordThrottled
          expr: sum by (service, op_id) (rate(ackord_aws_throttles_total[10m])) > 0.05
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: AWS keeps throttling {{ $labels.op_id }}. Find the other caller, or lower --aws-rate-share.
        - alert: AckordAwsCallsFailing
          expr: |
            sum by (service) (rate(ack_outbound_api_requests_error_total[10m]))
              / sum by (service) (rate(ack_outbound_api_requests_total[10m])) > 0.5
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: Most calls to {{ $labels.service }} fail.
        - alert: AckordDriftReturns
          expr: sum by (kind) (increase(ackord_drift_repairs_total[1h])) > 5
          labels:
            severity: warning
          annotations:
            summary: Something else keeps changing {{ $labels.kind }} resources. Look for Contested Events.
        - alert: AckordBacklog
          expr: ackord_queue_depth > 100
          for: 30m
          labels:
            severity: warning
          annotations:
            summary: '{{ $value }} objects wait for a worker.'
        - alert: AckordSlowToConverge
          expr: histogram_quantile(0.9, sum by (kind, le) (rate(ackord_converge_seconds_bucket[1h]))) > 600
          for: 15m
          labels:
            severity: info
          annotations:
            summary: Changes to {{ $labels.kind }} objects take more than ten minutes.
        - alert: AckordNotEnforcing
          expr: ackord_fleet_mode{mode!="enforce"} == 1
          for: 4h
          labels:
            severity: info
          annotations:
            summary: The fleet has been in mode {{ $labels.mode }} for four hours.
