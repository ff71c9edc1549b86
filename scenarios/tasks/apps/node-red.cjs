// Node-RED's settings: on loopback, with nothing that asks another host.
// A flow runs code, so the editor and its API answer only those who give the token in COSTMODEL_APP_SECRET.
const {createHash, timingSafeEqual} = require("node:crypto");

const digest = text => createHash("sha256").update(text).digest();
const secret = digest(process.env.COSTMODEL_APP_SECRET);

module.exports = {
  adminAuth: {
    type: "credentials",
    users: [],
    tokens: async token => (timingSafeEqual(digest(String(token)), secret) ? {username: "replay", permissions: "*"} : null),
  },
  httpNodeRoot: false,
  uiHost: "127.0.0.1",
  flowFile: "flows.json",
  credentialSecret: false,
  telemetry: {enabled: false, updateNotification: false},
  externalModules: {palette: {allowInstall: false}},
  editorTheme: {tours: false, palette: {catalogues: []}},
};
