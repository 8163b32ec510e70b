# shellcheck shell=bash disable=SC2154
# Private model servers with a small model, all inside the cache. Needs common.sh.

ollama_pid='' llama_pid=''

free_port() {
  local port=$1
  while (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null; do port=$((port + 1)); done
  echo "$port"
}

# await_service PID URL LOG
await_service() {
  for _ in $(seq 300); do
    local_get "$2" >/dev/null && return
    kill -0 "$1" 2>/dev/null || break
    sleep 0.2
  done
  warn "The model server did not start. Its log is $3."
  return 1
}

# Starts the private Ollama and sets ollama_url. The caller must run stop_models on exit.
start_ollama() {
  local port
  conda_env ollama 'ollama=0.24.0=cpu*' || return 1
  port=$(free_port 21434)
  ollama_url=http://127.0.0.1:$port
  export OLLAMA_HOST=127.0.0.1:$port OLLAMA_MODELS=$cache/ollama/models OLLAMA_NO_CLOUD=1
  mkdir -p "$OLLAMA_MODELS"
  # Ollama writes a key pair under HOME, which must not be the user's.
  HOME=$cache/ollama ollama serve >"$cache/ollama/serve.log" 2>&1 &
  ollama_pid=$!
  await_service "$ollama_pid" "$ollama_url/api/version" "$cache/ollama/serve.log"
}

# start_llama_server NAME: serves one of the private Ollama's models with llama.cpp, and sets llama_url.
start_llama_server() {
  local port
  conda_env llama 'llama.cpp=*=cpu*' || return 1
  port=$(free_port 28080)
  # shellcheck disable=SC2034
  llama_url=http://127.0.0.1:$port
  llama-server --model "$(weights_of "$1")" --host 127.0.0.1 --port "$port" --ctx-size 2048 --parallel 1 \
    --n-predict 48 --threads 1 --offline >"$cache/llama-server.log" 2>&1 &
  llama_pid=$!
  await_service "$llama_pid" "$llama_url/health" "$cache/llama-server.log"
}

stop_models() {
  local pid
  for pid in $llama_pid $ollama_pid; do
    kill "$pid" || continue
    for _ in $(seq 100); do
      kill -0 "$pid" || continue 2
      sleep 0.1
    done
    kill -9 "$pid" || true
  done 2>/dev/null
  ollama_pid='' llama_pid=''
}

weights_of() { private_ollama show "$1" --modelfile | sed -n 's/^FROM //p'; }

private_ollama() { HOME=$cache/ollama ollama "$@"; }

# ensure_model NAME REPOSITORY: converts a SmolLM2 model from Hugging Face for the private Ollama, once.
ensure_model() {
  local name=$1 source=$2 work=$cache/convert/$1 file
  private_ollama show "$name" >/dev/null 2>&1 && return
  for file in config.json generation_config.json tokenizer.json tokenizer_config.json \
    special_tokens_map.json model.safetensors; do
    download "https://huggingface.co/$source/resolve/main/$file" "$work/weights/$file" || return 1
  done
  conda_env llama 'llama.cpp=*=cpu*' || return 1

  say "Converting the model. This takes a few minutes, once."
  echo 'FROM ./weights' >"$work/Modelfile"
  private_ollama create "$name-raw" --quantize q4_K_M --file "$work/Modelfile" || return 1
  # Ollama's converter picks the wrong pre-tokenizer, which doubles the spaces in replies.
  llama-quantize --allow-requantize --override-kv tokenizer.ggml.pre=str:smollm \
    "$(weights_of "$name-raw")" "$work/model.gguf" COPY \
    >"$work/quantize.log" 2>&1 || { warn "llama-quantize failed. Its log is $work/quantize.log."; return 1; }

  private_ollama rm "$name-raw" >/dev/null 2>&1
  add_model "$name" "$work" </dev/null
}

# ensure_smollm3 NAME: the same for SmolLM3-3B, with its reasoning turned off.
ensure_smollm3() {
  local work=$cache/convert/$1 file no_thought=$'<think>\n\n</think>\n'
  private_ollama show "$1" >/dev/null 2>&1 && return
  for file in config.json tokenizer{,_config}.json chat_template.jinja model-0000{1,2}-of-00002.safetensors; do
    download "https://huggingface.co/HuggingFaceTB/SmolLM3-3B/resolve/main/$file" "$work/weights/$file" || return 1
  done
  conda_env llama 'llama.cpp=*=cpu*' || return 1

  say "Converting the model. This takes a few minutes, once."
  python3 -m venv "$work/python" && "$work/python/bin/pip" install --quiet gguf ml_dtypes safetensors &&
    "$work/python/bin/python" "$repo/scripts/lib/convert_smollm3.py" "$work/weights" "$work/whole.gguf" || return 1
  llama-quantize "$work/whole.gguf" "$work/model.gguf" Q4_K_M >"$work/quantize.log" 2>&1 ||
    { warn "llama-quantize failed. Its log is $work/quantize.log."; return 1; }
  add_model "$1" "$work" <<EOF
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ if eq .Role "system" }}Reasoning Mode: /no_think

{{ else if eq .Role "assistant" }}$no_thought{{ end }}{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
$no_thought"""
PARAMETER stop <|im_end|>
EOF
}

# add_model NAME FOLDER: gives the private Ollama the folder's model.gguf, and deletes the folder. Stdin has more lines
# for the Modelfile.
add_model() {
  { printf 'FROM ./model.gguf\nPARAMETER temperature 0\n' && cat; } >"$2/Modelfile"
  # With every core taken, any other work slows generation more than tenfold.
  if [ "$(getconf _NPROCESSORS_ONLN)" -le 2 ]; then echo 'PARAMETER num_thread 1' >>"$2/Modelfile"; fi
  private_ollama create "$1" --file "$2/Modelfile" && rm -rf "$2"
}

# Each of these starts the private Ollama, and gives it the model.
need_demo_model() {
  start_ollama || die "The demo model's server could not be set up."
  ensure_model smollm2-1.7b HuggingFaceTB/SmolLM2-1.7B-Instruct || die "The demo model could not be set up."
}

need_smollm3() {
  start_ollama || die "The model's server could not be set up."
  ensure_smollm3 smollm3 || die "SmolLM3 could not be set up. It needs Python 3 and 15 GB of free disk space."
}
