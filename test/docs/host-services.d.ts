// The services of the host in the manual's samples. Those that a sample declares itself are not here.
import 'storejobs';

declare module 'storejobs' {
  interface HostServices {
    pageCache: { trim(): void };
  }
}
