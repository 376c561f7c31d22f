# A public Treelens server on port 8501. docs/hosting.md says how to run it.
FROM python:3.12-slim

# The kernels are compiled for any processor of this architecture, so the cache made below is
# valid wherever the image runs. Fewer malloc arenas let freed memory be used again.
ENV TREELENS_PUBLIC=1 \
    NUMBA_CPU_NAME=generic \
    NUMBA_CACHE_DIR=/home/treelens/kernels \
    MALLOC_ARENA_MAX=2

COPY requirements.txt /src/
RUN pip install --no-cache-dir -r /src/requirements.txt
COPY . /src
RUN pip install --no-cache-dir /src && useradd --create-home --uid 10001 treelens

USER 10001
WORKDIR /home/treelens
RUN printf 'x,y\n1,a\n2,b\n3,a\n4,b\n5,a\n6,b\n' > /tmp/t.csv \
    && treelens fit /tmp/t.csv --target y && treelens fit /tmp/t.csv --target x --task regression

EXPOSE 8501
HEALTHCHECK --start-period=30s CMD python -c "import os, urllib.request as web; \
web.urlopen('http://127.0.0.1:8501' + os.getenv('STREAMLIT_SERVER_BASE_URL_PATH', '') + '/_stcore/health')"
CMD ["treelens", "serve", "--address", "0.0.0.0", "--port", "8501"]
