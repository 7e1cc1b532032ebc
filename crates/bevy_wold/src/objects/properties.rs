//! Components from JSON and back, by reflection. A handle is written as its asset's name.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::Arc;

use bevy::asset::uuid::Uuid;
use bevy::asset::{AssetPath, ReflectHandle};
use bevy::platform::hash::FixedHasher;
use bevy::prelude::*;
use bevy::reflect::serde::{
    ReflectDeserializerProcessor, ReflectSerializerProcessor, TypedReflectDeserializer,
    TypedReflectSerializer,
};
use bevy::reflect::{ReflectFromReflect, TypeInfo, TypeRegistration, TypeRegistry};
use serde::de::{Deserialize, DeserializeSeed, Deserializer};
use serde::{Serialize, Serializer};
use serde_json::Value;
use wold_baked::objects::Catalogue;
use wold_core::{Properties, closest_word};

use super::ObjectId;
use super::runtime::Runtime;
use crate::files::Files;

/// Between the paths that properties write and the baked files, whose names change with each patch.
pub(super) struct AssetNames {
    pub(super) files: Files,
    pub(super) catalogue: Arc<Catalogue>,
    /// A server loads no assets, and may not even know their types.
    pub(super) loads: bool,
}

impl AssetNames {
    pub(super) fn of(runtime: &Runtime) -> Option<Self> {
        let world = runtime.world.as_ref()?;
        Some(Self {
            files: world.files.clone(),
            catalogue: Arc::clone(runtime.stream.catalogue()),
            loads: world.draws,
        })
    }

    pub(super) fn baked(&self, name: &str) -> Option<AssetPath<'static>> {
        let id = *self.catalogue.assets.get(name)?;
        Some(self.files.asset_path(&self.catalogue.resources.get(&id)?.file(id)?.1))
    }
}

impl ReflectDeserializerProcessor for AssetNames {
    fn try_deserialize<'de, D: Deserializer<'de>>(
        &mut self,
        registration: &TypeRegistration,
        _: &TypeRegistry,
        deserializer: D,
    ) -> Result<Result<Box<dyn PartialReflect>, D>, D::Error> {
        let Some(handles) = registration.data::<ReflectHandle>() else {
            return Ok(Err(deserializer));
        };
        let name = Option::<String>::deserialize(deserializer)?;
        let Some(name) = name.as_ref().filter(|_| self.loads).cloned() else {
            let uuid = name.as_deref().map_or(AssetId::<()>::DEFAULT_UUID, token);
            return Ok(Ok(
                handles.typed(UntypedHandle::Uuid { type_id: handles.asset_type_id(), uuid })
            ));
        };
        let path = self
            .baked(&name)
            .map_or_else(|| AssetPath::try_parse(&name).map(AssetPath::into_owned), Ok)
            .map_err(serde::de::Error::custom)?;
        Ok(Ok(handles
            .typed(self.files.assets.load_builder().load_erased(handles.asset_type_id(), path))))
    }
}

/// What a handle holds where nothing loads, from which its asset's name can be found again.
fn token(name: &str) -> Uuid {
    Uuid::from_u64_pair(0, FixedHasher.hash_one(name))
}

struct HandleWriter<'a>(Option<&'a AssetNames>);

impl ReflectSerializerProcessor for HandleWriter<'_> {
    fn try_serialize<S: Serializer>(
        &self,
        value: &dyn PartialReflect,
        registry: &TypeRegistry,
        serializer: S,
    ) -> Result<Result<S::Ok, S>, S::Error> {
        let value = value.try_as_reflect().map(Reflect::as_any);
        let handle = value.and_then(|value| {
            registry.get_type_data::<ReflectHandle>(value.type_id())?.downcast_handle_untyped(value)
        });
        let Some(handle) = handle else { return Ok(Err(serializer)) };
        let source = self.0.and_then(|names| {
            names.catalogue.assets.keys().find(|name| match &handle {
                UntypedHandle::Uuid { uuid, .. } => *uuid == token(name),
                UntypedHandle::Strong(_) => names.baked(name).as_ref() == handle.path(),
            })
        });
        let name = source.cloned().or_else(|| handle.path().map(AssetPath::to_string));
        name.serialize(serializer).map(Ok)
    }
}

/// A component's name in changes and saves, and its JSON.
pub(super) fn write<T: Reflect + TypePath>(
    component: &T,
    registry: &TypeRegistry,
    names: Option<&AssetNames>,
) -> Option<(String, String)> {
    let writer = HandleWriter(names);
    let json = serde_json::to_string(&TypedReflectSerializer::with_processor(
        component, registry, &writer,
    ));
    let json = json
        .inspect_err(|error| error_once!("a `{}` cannot be saved: {error}", T::type_path()))
        .ok()?;
    Some((name_of::<T>(registry).to_owned(), json))
}

/// The short name where that is enough, since it outlasts moving the type to another module.
pub(super) fn name_of<T: TypePath>(registry: &TypeRegistry) -> &'static str {
    if components_named(registry, T::short_type_path()).nth(1).is_some() {
        T::type_path()
    } else {
        T::short_type_path()
    }
}

fn components_named<'a>(
    registry: &'a TypeRegistry,
    name: &'a str,
) -> impl Iterator<Item = &'a TypeRegistration> {
    let only =
        registry.get_with_type_path(name).or_else(|| registry.get_with_short_type_path(name));
    let namesakes = registry.is_ambiguous(name).then(|| {
        registry
            .iter()
            .filter(move |other| other.type_info().type_path_table().short_path() == name)
    });
    only.into_iter()
        .chain(namesakes.into_iter().flatten())
        .filter(|registration| registration.contains::<ReflectComponent>())
}

/// Gives an entity its baked components, but for those that the game has changed or removed.
pub(super) struct SetComponents {
    pub(super) entity: Entity,
    pub(super) id: ObjectId,
    pub(super) baked: Properties,
    pub(super) saved: BTreeMap<String, Option<String>>,
    pub(super) names: AssetNames,
}

/// A component's type, and its value or `None` to remove it.
type Setting<'a> = (&'a TypeRegistration, Option<Box<dyn Reflect>>);

impl SetComponents {
    pub(super) fn apply(mut self, world: &mut World) {
        let registry = world.resource::<AppTypeRegistry>().clone();
        let baked = std::mem::take(&mut self.baked)
            .into_iter()
            .map(|(name, json)| (name, Some(json), false));
        let saved =
            std::mem::take(&mut self.saved).into_iter().map(|(name, json)| (name, json, true));
        let (mut components, registry) = (Vec::new(), registry.read());
        for (name, json, is_saved) in baked.chain(saved) {
            match self.read(&registry, &name, json.as_deref(), is_saved) {
                Ok((registration, value)) => {
                    components.retain(|&(other, _): &(&TypeRegistration, _)| {
                        other.type_id() != registration.type_id()
                    });
                    components.push((registration, value));
                }
                Err(cause)
                    if world
                        .resource_mut::<Runtime>()
                        .scene
                        .faults
                        .insert(format!("{name}: {cause}")) =>
                {
                    warn!(target: "bevy_wold::properties", "object `{}` and its like go without `{name}`: {cause}", self.id);
                }
                Err(_) => {}
            }
        }
        for (registration, value) in components {
            let (Ok(mut entity), Some(component)) =
                (world.get_entity_mut(self.entity), registration.data::<ReflectComponent>())
            else {
                return;
            };
            match value {
                Some(value) => component.insert(&mut entity, value.as_partial_reflect(), &registry),
                None => component.remove(&mut entity),
            }
        }
    }

    fn read<'a>(
        &mut self,
        registry: &'a TypeRegistry,
        name: &str,
        json: Option<&str>,
        is_saved: bool,
    ) -> Result<Setting<'a>, String> {
        let found: Vec<_> =
            components_named(registry, name).map(TypeRegistration::type_id).collect();
        let registration = match found[..] {
            [only] => registry.get(only).ok_or("it is not registered")?,
            [] => return Err("the game has no such type with `#[reflect(Component)]`".into()),
            _ => {
                return Err(
                    "several components have that name, so write its whole path in quotes".into()
                );
            }
        };
        let Some(json) = json else { return Ok((registration, None)) };
        let mut value: Value = serde_json::from_str(json).map_err(|error| error.to_string())?;
        if let (TypeInfo::Struct(info), Some(fields)) =
            (registration.type_info(), value.as_object_mut())
            && !registration.contains::<ReflectDeserialize>()
        {
            // A field that the game has since dropped must not spoil a player's save.
            fields.retain(|field, _| !is_saved || info.field(field).is_some());
            if let Some(field) = fields.keys().find(|field| info.field(field).is_none()) {
                let hint = closest_word(field, info.field_names().iter().copied())
                    .map_or(String::new(), |word| format!("; did you mean `{word}`?"));
                return Err(format!("it has no field `{field}`{hint}"));
            }
        }
        let partial =
            TypedReflectDeserializer::with_processor(registration, registry, &mut self.names)
                .deserialize(value)
                .map_err(|error| error.to_string())?;
        let whole =
            registration.data::<ReflectFromReflect>().and_then(|from| from.from_reflect(&*partial));
        Ok((
            registration,
            Some(whole.ok_or("it needs every field, or else `#[reflect(Default)]`")?),
        ))
    }
}
