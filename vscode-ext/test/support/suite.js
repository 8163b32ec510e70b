import { after, afterEach } from "node:test";

import { startEditor, using } from "./editor.js";
import { startModel } from "./model.js";

/** One editor for all tests in a file, since it takes many seconds to start. */
export async function suite({ service, query, settings = using, env = () => ({}), ...options } = {}) {
  const model = await startModel(service);
  const editor = await startEditor({ ...options, settings: settings(model), env: env(model) });
  after(async () => {
    await editor.close();
    model.close();
  });
  const window = await editor.open(query?.(editor.project));
  afterEach((test) => window.recordIfFailed(test));
  return { model, editor, window, project: editor.project, page: window.page, panel: window.panel };
}
