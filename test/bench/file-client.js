// node file-client.js <url> <size> <headers as JSON> [job type ID]
// Uploads a file of this size for a new job and prints the job's id or, without a type ID, downloads one.
import { once } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { bytes, drain } from './guests/files.js';

const [url, size, headers, jobTypeId] = process.argv.slice(2);

function* body() {
  yield `--edge\r\nContent-Disposition: form-data; name="job"\r\n\r\n${JSON.stringify({ jobTypeId })}\r\n`;
  yield '--edge\r\nContent-Disposition: form-data; name="file"; filename="file"\r\n\r\n';
  yield* bytes(Number(size));
  yield '\r\n--edge--\r\n';
}

const sending = request(url, {
  method: jobTypeId ? 'POST' : 'GET',
  headers: JSON.parse(headers),
  agent: false,
});
if (jobTypeId) sending.setHeader('Content-Type', 'multipart/form-data; boundary=edge');
const [[response]] = await Promise.all([
  once(sending, 'response'),
  pipeline(jobTypeId ? body() : [], sending),
]);
if (jobTypeId) console.log((await json(response)).id);
else await drain(response, Number(size));
