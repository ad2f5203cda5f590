# Scales a Deployment that runs `msgexchange worker` by the backlog.
# Prometheus must scrape a web process's /metrics, with a token that has the scope metrics.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: msgexchange-worker
spec:
  scaleTargetRef:
    name: msgexchange-worker
  # Never zero: workers also run the repeatable jobs.
  minReplicaCount: 1
  maxReplicaCount: 4
  pollingInterval: 10
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleUp:
          stabilizationWindowSeconds: 0
        scaleDown:
          stabilizationWindowSeconds: 300
          policies:
            - { type: Pods, value: 1, periodSeconds: 300 }
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus:9090
        query: max(msgexchange_backlog_messages)
        threshold: "5000"
        # The metric is absent while the backlog is unknown. Taking that for an error, and not for zero, holds the count.
        ignoreNullValues: "false"
