FROM python:3.11-slim-bookworm

RUN apt-get update && apt-get install -y --no-install-recommends redis-server tini && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 1000 bridgebeats && install -d -o bridgebeats -m 700 /data

WORKDIR /src
COPY requirements.txt ./
RUN pip install --no-cache-dir --no-deps -r requirements.txt
COPY pyproject.toml README.md ./
COPY actors actors
COPY admin_ui admin_ui
COPY bridgebeats bridgebeats
COPY settings settings
RUN pip install --no-cache-dir --no-deps .

USER bridgebeats
WORKDIR /data
ENV BRIDGEBEATS_DATA_DIR=/data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import os, urllib.request as web; web.urlopen('http://127.0.0.1:%s/healthz' % os.getenv('PORT', 8000))"]
ENTRYPOINT ["tini", "--", "bridgebeats"]
CMD ["up", "--host", "0.0.0.0"]
