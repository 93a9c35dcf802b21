import static java.util.concurrent.TimeUnit.SECONDS;

import io.fabric8.kubernetes.api.model.*;
import io.fabric8.kubernetes.api.model.apps.DeploymentBuilder;
import io.fabric8.kubernetes.client.*;
import io.fabric8.kubernetes.client.extended.leaderelection.*;
import io.fabric8.kubernetes.client.extended.leaderelection.resourcelock.LeaseLock;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import java.io.*;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.*;

/** Uses the cluster of $KUBECONFIG through the fabric8 client, and prints what it saw. */
public class Tour {
  public static void main(String[] args) {
    try (var client = new KubernetesClientBuilder().build()) {
      System.out.println("version " + client.getKubernetesVersion().getMinor());
      workloads(client);
      informer(client);
      customObjects(client, new File(args[0]));
      election(client);
      logsAndExec(client);
    } catch (Exception failure) {
      failure.printStackTrace();
      // The client's threads would keep the process alive.
      System.exit(1);
    }
  }

  static void workloads(KubernetesClient client) {
    var labels = Map.of("app", "web");
    var web = client.apps().deployments().inNamespace("default").resource(new DeploymentBuilder()
        .withNewMetadata().withName("web").endMetadata()
        .withNewSpec().withNewSelector().withMatchLabels(labels).endSelector()
        .withNewTemplate().withNewMetadata().withLabels(labels).endMetadata()
        .withNewSpec().addNewContainer().withName("web").withImage("web:1").endContainer().endSpec()
        .endTemplate().endSpec().build());
    web.serverSideApply();
    web.scale(3);
    var ready = web.waitUntilCondition(each -> Objects.equals(each.getStatus().getReadyReplicas(), 3), 60, SECONDS);
    System.out.println("ready " + ready.getStatus().getReadyReplicas());
    var pods = client.pods().inNamespace("default").withLabels(labels);
    var page = pods.list(new ListOptionsBuilder().withLimit(2L).build());
    System.out.println("page " + page.getItems().size());
    System.out.println("evicted " + client.pods().resource(page.getItems().get(0)).evict());
    web.withPropagationPolicy(DeletionPropagation.FOREGROUND).withTimeout(60, SECONDS).delete();
    System.out.println("pods left " + pods.list().getItems().size());
  }

  static void informer(KubernetesClient client) throws Exception {
    var seen = new LinkedBlockingQueue<String>();
    var maps = client.configMaps().inNamespace("default");
    try (var informer = maps.withName("settings").inform(new ResourceEventHandler<>() {
      public void onAdd(ConfigMap map) { seen.add("added"); }
      public void onUpdate(ConfigMap before, ConfigMap map) { seen.add("updated " + map.getData()); }
      public void onDelete(ConfigMap map, boolean isUnknown) { seen.add("deleted"); }
    })) {
      var first = maps.resource(new ConfigMapBuilder().withNewMetadata().withName("settings").endMetadata().build()).create();
      maps.withName("settings").edit(map -> map.edit().addToData("mode", "edited").build());
      try {
        maps.resource(first).update();
      } catch (KubernetesClientException refusal) {
        System.out.println("stale update " + refusal.getStatus().getReason());
      }
      maps.withName("settings").delete();
      for (int count = 0; count < 3; count++) System.out.println("informer " + seen.poll(60, SECONDS));
    }
  }

  static void customObjects(KubernetesClient client, File definition) {
    var definitions = client.apiextensions().v1().customResourceDefinitions();
    definitions.load(definition).create();
    definitions.withName("websites.example.com").waitUntilCondition(each -> each.getStatus().getConditions().stream()
        .anyMatch(condition -> condition.getType().equals("Established") && condition.getStatus().equals("True")), 60, SECONDS);
    var sites = client.genericKubernetesResources("example.com/v1", "Website").inNamespace("default");
    var site = sites.resource(new GenericKubernetesResourceBuilder().withApiVersion("example.com/v1").withKind("Website")
        .withNewMetadata().withName("shop").endMetadata().addToAdditionalProperties("spec", Map.of()).build()).create();
    site.setAdditionalProperty("status", Map.of("ready", 1));
    var updated = sites.resource(site).updateStatus();
    System.out.println("website " + updated.get("spec") + " " + updated.get("status"));
  }

  static void election(KubernetesClient client) throws Exception {
    var leading = new CompletableFuture<String>();
    var election = client.leaderElector().withConfig(new LeaderElectionConfigBuilder()
        .withName("tour").withLock(new LeaseLock("default", "tour", "me"))
        .withLeaseDuration(Duration.ofSeconds(15)).withRenewDeadline(Duration.ofSeconds(10)).withRetryPeriod(Duration.ofSeconds(2))
        .withLeaderCallbacks(new LeaderCallbacks(() -> {}, () -> {}, leading::complete)).build()).build().start();
    System.out.println("leader " + leading.get(60, SECONDS));
    election.cancel(true);
  }

  static void logsAndExec(KubernetesClient client) throws Exception {
    var pod = client.pods().inNamespace("default").resource(new PodBuilder()
        .withNewMetadata().withName("db")
        .addToAnnotations("sim.wherry/logs", "started")
        .addToAnnotations("sim.wherry/exec", "[{\"command\": \"check *\", \"stdout\": \"not ready\", \"exitCode\": 2}]")
        .endMetadata()
        .withNewSpec().addNewContainer().withName("db").withImage("db:1").endContainer().endSpec().build());
    pod.create();
    pod.waitUntilReady(60, SECONDS);
    System.out.print("log " + pod.getLog());
    var output = new ByteArrayOutputStream();
    try (var exec = pod.writingOutput(output).exec("check", "now")) {
      System.out.println("exec " + exec.exitCode().get(60, SECONDS) + " " + output);
    }
  }
}
