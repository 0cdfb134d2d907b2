export default async function doNothing() {}
