/* Linux maps a program's code in blocks of 64 KB, so one function that runs brings its neighbours into memory. This
   keeps the crates that a plain turn seldom needs apart from the rest. A crate that is missing here costs only memory. */
SECTIONS {
  .text.seldom : {
    *(.text.*helve_acp*) *(.text.*helve_browser*) *(.text.*helve_debugger*) *(.text.*helve_endpoint*)
    *(.text.*helve_proxy*) *(.text.*helve_server*) *(.text.*helve_tool_tester*) *(.text.*helve_tui*)
    *(.text.*helve_workflows*) *(.text.*rmcp*) *(.text.*zbus*) *(.text.*zvariant*)
    *(.text.*agent_client_protocol*) *(.text.*rustls*) *(.text.*ratatui*) *(.text.*axum*)
    *(.text.*html5ever*) *(.text.*html2text*) *(.text.*tungstenite*) *(.text.*similar*) *(.text.*fancy_regex*)
  }
} INSERT AFTER .text;
