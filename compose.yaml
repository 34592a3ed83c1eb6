services:
  bridgebeats:
    build: .
    restart: unless-stopped
    stop_grace_period: 45s
    ports:
      - "127.0.0.1:${PORT:-8000}:8000"
    env_file:
      - path: .env
        required: false
    environment:  # inside the container, whatever .env says
      PORT: "8000"
      BRIDGEBEATS_DATA_DIR: /data
    volumes:
      - data:/data

volumes:
  data:
