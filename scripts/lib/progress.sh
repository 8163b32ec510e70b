# shellcheck shell=bash disable=SC2154
# Runs long jobs side by side, and shows how far each is and the time that it has left. Needs common.sh.

job_names=() job_pids=() job_logs=() job_stages=() job_shares=() job_stage_starts=()

minutes() { printf '%d:%02d' $(($1 / 60)) $(($1 % 60)); }

# start_job NAME LOG COMMAND...
start_job() {
  # In a process group of its own, so that stop_jobs reaches all that it starts.
  set -m
  "${@:3}" >"$2" 2>&1 </dev/null &
  set +m
  job_names+=("$1") job_pids+=($!) job_logs+=("$2")
}

stop_jobs() {
  local pid
  for pid in ${job_pids[@]+"${job_pids[@]}"}; do kill -- "-$pid" 2>/dev/null || true; done
}

# Prints a log's last percentage and its stage, from the progress bars of cargo, curl and Ollama.
progress_in() {
  tr '\r' '\n' <"$1" | awk '
    /^(Installing|Downloading|Converting) / { stage = tolower($1); share = 0 }
    /Building \[/ && match($0, /[0-9]+\/[0-9]+/) {
      split(substr($0, RSTART, RLENGTH), units, "/"); stage = "compiling"; share = 100 * units[1] / units[2]
    }
    /quantizing/ { stage = "quantising" }
    stage ~ /downloading|quantising/ && match($0, /[0-9.]+%/) { share = substr($0, RSTART, RLENGTH) + 0 }
    END { printf "%d %s\n", share, stage ? stage : "starting" }'
}

# Sets job_status. The time left supposes that the rest of the stage goes at the same pace.
describe_job() {
  local share stage spent
  read -r share stage < <(progress_in "${job_logs[$1]}")
  if [ "$stage" != "${job_stages[$1]:-}" ] || [ "$share" -lt "${job_shares[$1]:-0}" ]; then
    job_stage_starts[$1]=$SECONDS
  fi
  job_stages[$1]=$stage job_shares[$1]=$share
  spent=$((SECONDS - job_stage_starts[$1]))
  job_status="${job_names[$1]}: $stage"
  [ "$share" -eq 0 ] || job_status+=" $share%"
  if [ "$share" -ge 5 ] && [ "$spent" -ge 5 ]; then job_status+=", ~$(minutes $((spent * (100 - share) / share))) left"; fi
}

# Returns when all jobs have succeeded, or one has failed.
await_jobs() {
  local job line start=$SECONDS shown=$SECONDS erase=''
  [ ! -t 2 ] || erase=$'\r\e[K'
  while [ ${#job_pids[@]} -gt 0 ]; do
    sleep 1
    line=$(minutes $((SECONDS - start)))
    for job in "${!job_pids[@]}"; do
      if kill -0 "${job_pids[job]}" 2>/dev/null; then
        describe_job "$job"
        line+="  $job_status"
      elif wait "${job_pids[job]}"; then
        say "$erase${job_names[job]}: ready after $(minutes $((SECONDS - start)))"
        unset "job_pids[job]"
      else
        say "$erase$(tr '\r' '\n' <"${job_logs[job]}" | grep -v 'Building \[' | tail -n 20)"
        warn "${job_names[job]}: failed, with the output above."
        return 1
      fi
    done
    if [ -n "$erase" ]; then
      printf '%s%.79s' "$erase" "$line" >&2
    elif [ $((SECONDS - shown)) -ge 20 ]; then
      say "$line"
      shown=$SECONDS
    fi
  done
  printf '%s' "$erase" >&2
}
