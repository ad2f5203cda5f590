# A trial installation with all six servers. Only the service's port is published, and only on loopback.
#
#   export ADMIN_PASSWORD=... API_TOKEN=... DISPLAY_TOKEN=...
#   docker compose --profile simulator up --build

x-service: &service
  build: .
  restart: unless-stopped
  stop_grace_period: 30s
  environment:
    MAILBOX_URL: mysql://root:trial@mailbox/msgexchange_sandbox
    DATABASE_URL: postgres://postgres:trial@postgres/postgres
    REDIS_URL: redis://redis
    KAFKA_BROKERS: kafka:9092
    ELASTICSEARCH_URL: http://elasticsearch:9200
    MQTT_URL: mqtt://mqtt
    AIRPORT_TZ: Asia/Shanghai
    ADMIN_PASSWORD: ${ADMIN_PASSWORD:?choose a password for the console}
    API_TOKEN: ${API_TOKEN:?choose a token of 16 characters or more for the API}
    DISPLAY_TOKEN: ${DISPLAY_TOKEN:?choose a token of 16 characters or more for the board}

services:
  # It waits for each server by itself, so it needs no order of starting.
  msgexchange:
    <<: *service
    ports: ["127.0.0.1:3000:3000"]

  simulator:
    <<: *service
    profiles: [simulator]
    command: [simulate, --rate, "8", --days, "365", --stay]

  mailbox:
    image: mariadb:10.11
    command: [--max-allowed-packet=64M]
    environment:
      MARIADB_ROOT_PASSWORD: trial
      MARIADB_DATABASE: msgexchange_sandbox
    volumes:
      - mailbox:/var/lib/mysql
      - ./sql/sandbox-mailbox.sql:/docker-entrypoint-initdb.d/mailbox.sql:ro

  postgres:
    image: postgres:15
    environment:
      POSTGRES_PASSWORD: trial
    volumes: ["postgres:/var/lib/postgresql/data"]

  redis:
    image: redis:7
    command: [redis-server, --maxmemory-policy, noeviction]

  kafka:
    image: apache/kafka:4.1.1
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1

  elasticsearch:
    image: elasticsearch:8.19.2
    environment:
      discovery.type: single-node
      xpack.security.enabled: "false"
      ES_JAVA_OPTS: -Xms512m -Xmx512m
    volumes: ["history:/usr/share/elasticsearch/data"]

  # Open to the other containers, and to nothing else. Real screens need deploy/mosquitto.
  mqtt:
    image: eclipse-mosquitto:2
    command: [mosquitto, -c, /mosquitto-no-auth.conf]

volumes:
  mailbox:
  postgres:
  history:
