/**
 * Pyodide's imports that are not in `sandbox/boundary.ts`. The linker puts a trap in the place of each, and refuses
 * a module with an import that is in neither file.
 */

/** The bridge to JavaScript. */
const bridge = /^_?(Js|js2python|python2js|pyproxy|_hiwire_)/;

const others = new Set(
  `
  capture_stderr restore_stderr new_error fail_test raw_call_js hiwire_invalid_ref_js set_pyodide_module
  is_comlink_proxy handle_next_result_js destroy_proxy destroy_proxies destroy_proxies_js _agen_handle_result_js
  create_promise_handles can_run_sync_js destroy_jsarray_entries get_length_helper get_length_string
  create_once_callable my_dict_converter wrap_generator wrap_async_generator get_async_js_call_done_callback
  gc_register_proxies throw_no_gil proxy_cache_get proxy_cache_set set_suspender get_suspender array_to_js
  jslib_init_buffers_js jslib_init_js pyodide_js_init saveState restoreState syncifyHandler

  _maybe_connect_async _maybe_recvfrom_async _maybe_sendto_async _try_shutdown
  _PyEM_TrampolineCall_JS _setitimer_js __assert_fail environ_get

  emscripten_asm_const_int emscripten_runtime_keepalive_push emscripten_runtime_keepalive_pop emscripten_debugger
  emscripten_set_up_async_input_device_js _emscripten_dlopen_js _emscripten_log_formatted
  emscripten_promise_create emscripten_promise_resolve emscripten_promise_destroy
  `.split(/\s+/),
);

export const isTrapped = (name: string): boolean => bridge.test(name) || others.has(name);
