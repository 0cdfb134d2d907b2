// The program of a child process that runs an isolated source.
import { serveNode } from '../execution/isolation/guest/serve-node.js';
import * as pluginApi from '../plugin-api.js';

serveNode(pluginApi);
