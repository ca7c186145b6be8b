FROM python:3.11-slim

# PyTorch's wheel for Linux brings CUDA's libraries, so this one image also serves a GPU worker.
COPY requirements.txt /src/
RUN pip install --no-cache-dir -r /src/requirements.txt
COPY . /src
RUN pip install --no-cache-dir --no-deps /src && rm -r /src && useradd --create-home voc && install -d -o voc /data

USER voc
WORKDIR /data
ENV VOC_DATA_DIR=/data HF_HOME=/data/models CELERY_SKIP_CHECKS=1
VOLUME /data
EXPOSE 8000
CMD ["voc", "serve", "--host", "0.0.0.0"]
