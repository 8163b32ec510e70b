// A phone shows a notification only through a service worker. It caches nothing.

const worker = self as unknown as ServiceWorkerGlobalScope;

worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  const windows = worker.clients.matchAll({ type: "window", includeUncontrolled: true });
  event.waitUntil(windows.then(([open]) => open?.focus() ?? worker.clients.openWindow("./")));
});
