// Node-RED's settings: on loopback, with nothing that asks another host.
module.exports = {
  uiHost: "127.0.0.1",
  flowFile: "flows.json",
  credentialSecret: false,
  telemetry: {enabled: false, updateNotification: false},
  externalModules: {palette: {allowInstall: false}},
  editorTheme: {tours: false, palette: {catalogues: []}},
};
